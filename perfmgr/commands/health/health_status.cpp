#include "perfmgr/commands/health/health_status.h"

#include <set>

#include "base/units.h"
#include "fabric/load.h"
#include "perfmgr/health/freshness.h"
#include "perfmgr/health/wording.h"
#include "perfmgr/history/old_counts.h"
#include "perfmgr/history/scope.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/tables/health_state.h"

namespace perfmgr::commands {
namespace {

using namespace health;

Milliseconds oldest_allowed(Input& input) {
  const Milliseconds cadence =
      storage::read_health_state(input.source().reader().database()).cadence;
  return input.duration("max-age").value_or(allowed_age(input.source().status(), cadence));
}

// What imported snapshots that raised no incident leave open.
std::string unseen(Input& input) {
  const storage::Status& status = input.source().status();
  const std::string when = format_local(status.last_sweep->started);
  if (status.last_sweep->ports_read == 0) {
    return fmt::format("the snapshot imported from {} has no counters, so errors are unknown",
                       when);
  }
  std::string text = fmt::format(
      status.sweep_count == 1
          ? fmt::runtime("one snapshot, imported from {}, cannot show whether errors are growing")
          : fmt::runtime("no incidents up to the snapshot imported from {}, and nothing is known "
                         "of the time since"),
      when);
  const history::Scope scope = input.scope(Period::everything());
  std::vector<history::OldCount> old =
      history::old_counts(input.source(), scope.keys(), kPhysicalErrors);
  if (old.empty()) return text;
  const history::OldCount worst = std::ranges::max(old, {}, &history::OldCount::count);
  std::set<size_t> ports;
  for (const history::OldCount& count : old) ports.insert(count.position);
  return fmt::format("{}; old physical errors on {}, most on {}: {} {}; see perfmgr-query errors",
                     text, reports::count_of(ports.size(), "port"),
                     name_of(scope.names().all(), scope.keys()[worst.position]), worst.count,
                     info(worst.counter).name);
}

// Why the recording says nothing about the present; empty if it does.
std::string doubt(Input& input, const HealthStatus& verdict) {
  const storage::Status& status = input.source().status();
  if (status.run.imported && verdict.sweep)
    return *verdict.critical + *verdict.warning > 0 ? "" : unseen(input);
  if (std::string stale = doubt_about_present(input); !stale.empty()) return stale;
  if (verdict.sweep->ports_read == 0 && verdict.critical == 0U) {
    return "no port answered the last sweep; check the local port and the subnet manager";
  }
  return {};
}

std::string tally_text(const HealthStatus& verdict) {
  std::string text;
  for (const auto& [count, word] :
       {std::pair(*verdict.critical, "critical"), std::pair(*verdict.warning, "warning"),
        std::pair(*verdict.silenced, "silenced")}) {
    if (count > 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, word);
  }
  return text;
}

std::string coverage_text(const SweepStats& sweep) {
  const std::string read = reports::count_of(sweep.ports_read, "port") + " read";
  if (sweep.ports_read >= sweep.ports_planned) return read;
  return fmt::format("{}, and {} unanswered", read,
                     reports::count_of(sweep.ports_planned - sweep.ports_read, "port"));
}

// Ports that are excluded or another shard's have no incidents here, whatever their state.
void allow_for_unread_ports(Input& input, HealthStatus& verdict) {
  const history::Scope scope = input.scope(Period::everything());
  const Ledger ledger = input.source().reader().ledger(scope.keys());
  // Health mode does not store every reading.
  const Time fresh = input.source().status().run.mode == Mode::Profile
                         ? verdict.sweep->started - oldest_allowed(input)
                         : Time();
  size_t unread = 0;
  size_t down = 0;
  for (size_t i = 0; i < scope.size(); ++i) {
    const Tally* tally = ledger.find(scope.keys()[i]);
    unread += !tally || (scope.port(i).up() && tally->time < fresh);
    down += !scope.port(i).up();
  }
  if (down == scope.size()) {
    verdict.code = kExitUnknown;
    verdict.text = "no incidents, but every selected link is down, as when a host is off";
  } else if (unread == scope.size()) {
    verdict.code = kExitUnknown;
    verdict.text =
        "this database reads none of the selected ports; check perfmgrd's --shard and --exclude";
  } else if (unread > 0) {
    verdict.text += fmt::format(", but not {} of the {} selected", unread, scope.size());
  }
  if (down > 0 && verdict.code == 0) {
    verdict.text += fmt::format("; {} of the {} selected down", down, scope.size());
  }
}

}  // namespace

Option max_age_option() {
  return {.name = "max-age",
          .value_name = "DURATION",
          .help = "Report UNKNOWN if the last sweep is older",
          .shown_default = "three intervals; from cron, 2.5 times its period"};
}

std::string doubt_about_present(Input& input) {
  const storage::Status& status = input.source().status();
  if (!status.last_sweep) return "no sweep has been recorded yet";
  if (status.run.imported) return "the data is imported, and says nothing of the present";
  const Milliseconds age =
      input.environment().now - status.last_sweep->started - status.last_sweep->took;
  const Milliseconds allowed = oldest_allowed(input);
  if (age < -allowed) return "the last sweep is dated in the future; check the clock";
  if (age > allowed) {
    return fmt::format("the last sweep was {} ago, and {}", format_duration(age),
                       status.recording      ? "perfmgrd is running but stores nothing; see its log"
                       : status.run.one_shot ? "perfmgrd has not been run since"
                                             : "perfmgrd is not running");
  }
  return {};
}

HealthStatus health_status(Input& input, std::span<const Incident> open,
                           const history::PeriodNames& names) {
  const Time now = input.environment().now;
  HealthStatus verdict{
      .critical = 0, .warning = 0, .silenced = 0, .sweep = input.source().status().last_sweep};
  for (const Incident& incident : open) {
    ++*(incident.silenced(now)                      ? verdict.silenced
        : incident.severity() == Severity::Critical ? verdict.critical
                                                    : verdict.warning);
  }
  if (verdict.sweep) verdict.age = now - verdict.sweep->started - verdict.sweep->took;
  verdict.text = doubt(input, verdict);
  if (!verdict.text.empty()) {
    if (!open.empty()) input.source().note("These incidents are as of the last sweep.");
  } else if (open.empty() || open.front().silenced(now)) {
    verdict.code = 0;
    verdict.text = fmt::format("{}; {}", open.empty() ? "no incidents" : tally_text(verdict),
                               coverage_text(*verdict.sweep));
    if (open.empty() && input.arguments().has("selector")) allow_for_unread_ports(input, verdict);
  } else {
    verdict.code = static_cast<int>(open.front().severity());
    verdict.text = fmt::format("{}; {} on {}", tally_text(verdict), to_string(open.front().rule()),
                               where(open.front(), names.all()));
    if (open.front().recovering()) verdict.text += ", recovering";
  }
  return verdict;
}

}  // namespace perfmgr::commands
