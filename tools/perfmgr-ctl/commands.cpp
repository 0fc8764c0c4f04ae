#include "tools/perfmgr-ctl/commands.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <thread>

#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "perfmgr/alerts/sender.h"
#include "perfmgr/commands/context.h"
#include "perfmgr/health/actions.h"
#include "perfmgr/health/cable.h"
#include "perfmgr/health/wording.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/health_incidents.h"
#include "storage/health_state.h"
#include "storage/lock.h"
#include "storage/reader.h"
#include "storage/schema.h"

namespace perfmgr::ctl {
namespace {

using commands::Context;
using reports::count_of;
using namespace std::chrono_literals;

constexpr size_t kIncidentsListed = 20;
constexpr Milliseconds kLongestSilence = std::chrono::days(365);

Context context_for(const Arguments& arguments) {
  return {{.database = arguments.get_or("db", kDefaultDatabase)}, arguments};
}

storage::Database open_for_writing(const Context& context) {
  return storage::open_database(context.environment().database, storage::Access::Write);
}

Topology latest_topology(Context& context) {
  return context.reader().topology(Period::everything().until);
}

// Nodes that are gone can be selected too.
std::vector<PortKey> selected(Context& context) {
  const Time now = context.environment().now;
  const auto last = context.reader().last_sweep();
  if (!last)
    throw Error("{} has no sweep yet. Run perfmgrd first.", context.environment().database);
  std::vector<PortKey> targets;
  const Period lately{std::min(last->started, now), Period::everything().until};
  for (const auto& found : context.select(context.arguments().all("selector"), lately)) {
    targets.push_back({found.node, found.port.value_or(0)});
  }
  return targets;
}

// The one that --incident names; none if a selector is given instead.
std::optional<Incident> chosen_incident(Context& context) {
  const std::optional<uint64_t> id = context.number("incident");
  if (id.has_value() == context.arguments().has("selector")) {
    throw UsageError("Give either a selector or --incident ID.");
  }
  if (!id) return {};
  auto incident = storage::find_incident(context.reader().database(), int64_t(*id));
  if (!incident || incident->closed) {
    throw UsageError("No incident {} is open. perfmgr-query health lists those that are.", *id);
  }
  return incident;
}

std::string typed_selector(const Arguments& arguments) {
  std::string text;
  for (const std::string& word : arguments.all("selector"))
    text += (text.empty() ? "" : " ") + word;
  return printable(text);
}

std::string subject_of(const Silence& silence) {
  return silence.incident ? fmt::format("incident {}", *silence.incident) : silence.selector;
}

void list(Context& context, std::span<const Incident> incidents) {
  for (const Incident& incident : incidents.first(std::min(incidents.size(), kIncidentsListed))) {
    fmt::print("  incident {}: {} on {}\n", incident.id, to_string(incident.rule()),
               health::where(incident, context.names()));
  }
  if (incidents.size() > kIncidentsListed) {
    fmt::print("  and {} more\n", incidents.size() - kIncidentsListed);
  }
}

// Ends a silence that was typed the same, or that covers nothing beyond the selection.
std::vector<Silence> silences_chosen(Context& context, std::vector<Silence> silences) {
  const Arguments& arguments = context.arguments();
  const auto id = context.number("id"), incident = context.number("incident");
  const int ways =
      id.has_value() + incident.has_value() + arguments.has("selector") + arguments.has("all");
  if (ways > 1 || (ways == 0 && silences.size() > 1)) {
    throw UsageError(
        "Give one of a selector, --id, --incident and --all. perfmgr-query health lists the "
        "silences.");
  }
  const auto keep = [&](const auto& wanted) { std::erase_if(silences, std::not_fn(wanted)); };
  if (id) keep([&](const Silence& silence) { return silence.id == int64_t(*id); });
  if (incident)
    keep([&](const Silence& silence) { return silence.incident == int64_t(*incident); });
  if (!arguments.has("selector")) return silences;

  const std::string typed = typed_selector(arguments);
  if (std::ranges::count(silences, typed, &Silence::selector) > 0) {
    keep([&](const Silence& silence) { return silence.selector == typed; });
    return silences;
  }
  const health::Targets within(health::with_far_ends(latest_topology(context), selected(context)));
  keep([&](const Silence& silence) {
    return !silence.incident &&
           std::ranges::all_of(silence.targets, [&](PortKey key) { return within.covers(key); });
  });
  return silences;
}

int daemon_pid(const std::string& database) {
  const auto daemon = storage::find_daemon(database);
  if (!daemon) {
    throw Error("No perfmgrd is recording into {}. To sweep once, run perfmgrd --sweeps 1.",
                database);
  }
  if (!daemon->pid) throw Error("perfmgrd runs in another container. Run this command there.");
  return *daemon->pid;
}

}  // namespace

int silence(const Arguments& arguments) {
  Context context = context_for(arguments);
  const Time now = context.environment().now;
  const Milliseconds length = *context.duration("for");
  if (length > kLongestSilence) {
    throw UsageError("A silence lasts a year at most. For good, use accept or health.overrides.");
  }
  Silence silence{.selector = typed_selector(arguments),
                  .period = {now, now + length},
                  .comment = printable(arguments.get_or("comment", ""))};
  if (const auto incident = chosen_incident(context)) {
    silence.incident = incident->id;
  } else {
    silence.targets = health::with_far_ends(latest_topology(context), selected(context));
  }
  storage::Database database = open_for_writing(context);
  const std::vector<Incident> covered = health::start_silence(database, silence);
  fmt::print("Silence {} covers {} until {}.\n", silence.id, subject_of(silence),
             format_local(silence.period.until));
  list(context, covered);
  return 0;
}

int unsilence(const Arguments& arguments) {
  Context context = context_for(arguments);
  const Time now = context.environment().now;
  storage::Database database = open_for_writing(context);
  std::vector<Silence> active = storage::read_silences(database);
  std::erase_if(active, [&](const Silence& silence) { return silence.period.until <= now; });
  const std::vector<Silence> chosen = silences_chosen(context, active);
  if (chosen.empty() && !active.empty()) {
    throw UsageError(
        "No silence fits; one can only be ended as a whole. perfmgr-query health lists them.");
  }
  health::end_silences(database, chosen, now);
  for (const Silence& silence : chosen) {
    fmt::print("Silence {} on {} has ended.\n", silence.id, subject_of(silence));
  }
  if (chosen.empty()) fmt::print("Nothing is silenced.\n");
  return 0;
}

int accept(const Arguments& arguments) {
  Context context = context_for(arguments);
  const std::optional<Incident> incident = chosen_incident(context);
  if (incident && !incident->subject) {
    throw UsageError("Incident {} is about no cable or switch. Silence it, or turn its rule off.",
                     incident->id);
  }
  const auto targets = incident ? std::vector{*incident->subject} : selected(context);
  storage::Database database = open_for_writing(context);
  const health::Accepted accepted =
      health::accept(database, latest_topology(context), targets, context.environment().now);
  if (accepted.closed.empty() && accepted.pending == 0) {
    fmt::print("Nothing there was down, slow or in an incident at the last sweep.\n");
    return 0;
  }
  fmt::print("Accepted the present state, and closed {}.\n",
             count_of(accepted.closed.size(), "incident"));
  list(context, accepted.closed);
  return 0;
}

int test_alert(const Arguments& arguments) {
  const std::string path = arguments.get_or("config", config::kDefaultPath);
  const bool absent =
      !arguments.has("config") && access(path.c_str(), F_OK) != 0 && errno == ENOENT;
  const alerts::Settings settings =
      alerts::read_settings(absent ? config::Section() : config::Section::read_file(path));
  int exit_code = 0;
  for (const alerts::Route& route : settings.routes) {
    alerts::Message message = alerts::test_message(wall_time());
    message.notice.severity = route.least;
    const alerts::Outcome outcome = alerts::Sender(route).send(message);
    fmt::print("{}: {}\n", route.name, outcome.delivered() ? "sent" : "FAILED: " + outcome.problem);
    std::fflush(stdout);
    if (!outcome.delivered()) exit_code = 1;
  }
  if (settings.routes.size() == 1) {
    fmt::print("Incidents go to the log alone. Add routes under 'alerts:' in {}.\n",
               printable(path));
  }
  return exit_code;
}

int sweep(const Arguments& arguments) {
  Context context = context_for(arguments);
  storage::Reader& reader = context.reader();
  const Milliseconds timeout = context.duration("timeout").value_or(1min);
  const Instant deadline = std::chrono::steady_clock::now() + timeout;
  const Time asked = wall_time();
  const int pid = daemon_pid(context.environment().database);
  if (kill(pid, SIGUSR1) != 0) {
    throw Error("Cannot signal perfmgrd, process {}: {}. Run this as its user or as root.", pid,
                std::generic_category().message(errno));
  }
  do {
    std::this_thread::sleep_for(20ms);
    if (const auto last = reader.last_sweep(); last && last->started >= asked) {
      fmt::print("Read {} in {}.\n", count_of(last->ports_read, "port"),
                 format_duration(last->took));
      return 0;
    }
  } while (std::chrono::steady_clock::now() < deadline);
  throw Error("perfmgrd stored no sweep within {}. See its log.", format_duration(timeout));
}

}  // namespace perfmgr::ctl
