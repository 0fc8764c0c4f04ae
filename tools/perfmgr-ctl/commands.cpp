#include "tools/perfmgr-ctl/commands.h"

#include <fmt/ranges.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <thread>

#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "perfmgr/alerts/sender.h"
#include "perfmgr/commands/input.h"
#include "perfmgr/commands/time_text.h"
#include "perfmgr/config/default_file.h"
#include "perfmgr/health/store/actions.h"
#include "perfmgr/health/wording.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/lock.h"
#include "storage/reader.h"
#include "storage/schema.h"
#include "storage/tables/health_state.h"
#include "tools/perfmgr-ctl/selection.h"

namespace perfmgr::ctl {
namespace {

using commands::Input;
using reports::count_of;
using namespace std::chrono_literals;

constexpr size_t kIncidentsListed = 20;
constexpr Milliseconds kLongestSilence = std::chrono::days(365);

config::Section configuration(const Arguments& arguments) {
  return config::read_named_or_default(arguments.get("config"));
}

Input input_for(const Arguments& arguments) {
  const auto named = arguments.get("db");
  return {{.database = named ? *named : config::database_in(configuration(arguments))}, arguments};
}

storage::Database open_for_writing(const Input& input) {
  const std::string& path = input.environment().database;
  struct stat file {};
  if (access(path.c_str(), W_OK) != 0 && errno == EACCES && stat(path.c_str(), &file) == 0) {
    const passwd* owner = getpwuid(file.st_uid);
    throw Error("You may not change {}. Run this as its owner: sudo -u {} perfmgr-ctl ...", path,
                owner ? owner->pw_name : fmt::format("'#{}'", file.st_uid));
  }
  return storage::open_database(path, storage::Access::Write);
}

// "2 switches and 64 adapters"
std::string extent_of(const Topology& topology, std::span<const PortKey> targets) {
  size_t switches = 0, adapters = 0, ports = 0;
  for (const PortKey target : targets) {
    const Node* node = topology.node(target.node);
    ++(target.number != 0 ? ports : node && node->is_switch() ? switches : adapters);
  }
  std::vector<std::string> parts;
  if (switches > 0) parts.push_back(count_of(switches, "switch"));
  if (adapters > 0) parts.push_back(count_of(adapters, "adapter"));
  if (ports > 0) parts.push_back(count_of(ports, "port"));
  return fmt::to_string(fmt::join(parts, " and "));
}

void print_notes(Input& input) {
  for (const std::string& note : input.source().take_notes())
    fmt::print(stderr, "Note: {}\n", note);
}

std::string subject_of(const Silence& silence) {
  return silence.incident ? fmt::format("incident {}", *silence.incident) : silence.selector;
}

void list(Input& input, std::span<const Incident> incidents) {
  for (const Incident& incident : incidents.first(std::min(incidents.size(), kIncidentsListed))) {
    fmt::print("  incident {}: {} on {}\n", incident.id, to_string(incident.rule()),
               health::where(incident, history::PeriodNames(input.source()).all()));
  }
  if (incidents.size() > kIncidentsListed) {
    fmt::print("  and {} more\n", incidents.size() - kIncidentsListed);
  }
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
  Input input = input_for(arguments);
  const Time now = input.environment().now;
  const Milliseconds length = *input.duration("for");
  if (length > kLongestSilence) {
    throw UsageError("A silence lasts a year at most. For good, use accept or health.overrides.");
  }
  const Time since = commands::parse_coming_time(arguments.get_or("from", "now"), now);
  if (since < now - 1min) {
    throw UsageError("--from is {}, which is past. Leave it out to start now.",
                     format_local(since));
  }
  Silence silence{.selector = typed_selector(arguments),
                  .period = {since, since + length},
                  .comment = printable(arguments.get_or("comment", ""))};
  std::string extent;
  if (const auto incident = chosen_incident(input)) {
    silence.incident = incident->id;
  } else {
    const Topology topology = latest_topology(input);
    const std::vector<PortKey> targets = selected(input);
    extent = fmt::format(" ({})", extent_of(topology, targets));
    silence.targets = health::with_far_ends(topology, targets);
  }
  storage::Database database = open_for_writing(input);
  const std::vector<Incident> covered = health::start_silence(database, silence, now);
  fmt::print("Silence {} covers {}{}{} until {}.\n", silence.id, subject_of(silence), extent,
             since > now ? " from " + format_local(since) : "", format_local(silence.period.until));
  list(input, covered);
  print_notes(input);
  return 0;
}

int unsilence(const Arguments& arguments) {
  Input input = input_for(arguments);
  const Time now = input.environment().now;
  storage::Database database = open_for_writing(input);
  std::vector<Silence> active = storage::read_silences(database);
  std::erase_if(active, [&](const Silence& silence) { return silence.period.until <= now; });
  const std::vector<Silence> chosen = chosen_silences(input, active);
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
  Input input = input_for(arguments);
  const std::optional<Incident> incident = chosen_incident(input);
  if (incident && !incident->subject) {
    throw UsageError("Incident {} is about no cable or switch. Silence it, or turn its rule off.",
                     incident->id);
  }
  const Topology topology = latest_topology(input);
  const auto targets = incident ? std::vector{*incident->subject} : selected(input);
  storage::Database database = open_for_writing(input);
  const health::Accepted accepted =
      health::accept(database, topology, targets, input.environment().now);
  print_notes(input);
  if (accepted.closed.empty() && accepted.pending == 0) {
    fmt::print(
        "Nothing there needs accepting: at the last sweep it had no incident, and a host that is "
        "off raises none.\n");
    return 0;
  }
  fmt::print("Accepted the present state, and closed {}.\n",
             count_of(accepted.closed.size(), "incident"));
  list(input, accepted.closed);
  return 0;
}

int test_alert(const Arguments& arguments) {
  const alerts::Settings settings = alerts::read_settings(configuration(arguments));
  int exit_code = 0;
  for (const alerts::Destination& destination : settings.destinations) {
    const alerts::Outcome outcome = alerts::try_destination(destination);
    const std::string sent = outcome.caveat.empty() ? "sent" : "sent, but " + outcome.caveat;
    fmt::print("{}: {}\n", destination.name,
               outcome.delivered() ? sent : "FAILED: " + outcome.problem);
    std::fflush(stdout);
    if (!outcome.delivered()) exit_code = 1;
  }
  if (std::ranges::count(settings.destinations, alerts::DestinationKind::Command,
                         &alerts::Destination::kind) > 0) {
    fmt::print(stderr, "Note: {}\n", alerts::kSandboxNote);
  }
  if (settings.destinations.size() == 1) {
    fmt::print("Incidents go to the log alone. Add routes under 'alerts:' in {}.\n",
               printable(arguments.get_or("config", kDefaultConfig)));
  }
  return exit_code;
}

int sweep(const Arguments& arguments) {
  Input input = input_for(arguments);
  storage::Reader& reader = input.source().reader();
  const Milliseconds timeout = input.duration("timeout").value_or(1min);
  const Instant deadline = std::chrono::steady_clock::now() + timeout;
  const Time asked = wall_time();
  const int pid = daemon_pid(input.environment().database);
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
