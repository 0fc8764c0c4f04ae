#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/units.h"
#include "fabric/host.h"
#include "fabric/properties.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/series/register_size.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/manager_table.h"
#include "storage/tables/route_coverage_table.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

struct Census {
  size_t switches = 0, adapters = 0, ports = 0, ports_up = 0, ports_in_init = 0;
};

// A node that was replaced is not missed, and nor are its ports.
Census take_census(Input& input) {
  Census census;
  const PeriodNames names(input.source());
  const Topology topology = input.source().reader().topology(Period::everything().until);
  for (const Node& node : topology.nodes()) {
    const NodeName* name = node.present ? nullptr : names.find(node.guid);
    if (name && name->replaced_by) continue;
    census.switches += node.present && node.is_switch();
    census.adapters += node.present && in_host(node.type);
    census.ports += node.ports.size();
    for (const Port& port : node.ports) {
      if (port.up()) ++(port.state == PortState::Active ? census.ports_up : census.ports_in_init);
    }
  }
  return census;
}

bool is_stale(const storage::Status& status, Time now) {
  if (!status.last_sweep) return true;
  const SweepStats& last = *status.last_sweep;
  return std::chrono::abs(now - (last.started + last.took)) >
         3 * status.run.interval + std::chrono::seconds(5);
}

std::string summary_of(const storage::Status& status, Time now) {
  if (!status.last_sweep) {
    return status.recording ? "Starting: no sweep has been stored yet."
                            : "Not recording, and nothing has been recorded.";
  }
  const SweepStats& last = *status.last_sweep;
  if (status.run.imported) {
    return fmt::format("Imported: {}, the last from {}.", count_of(status.sweep_count, "snapshot"),
                       format_local(last.started));
  }
  if (last.started > now && is_stale(status, now)) {
    return fmt::format("The last sweep is dated {} in the future. Check the clock.",
                       format_duration(last.started - now));
  }
  const std::string age = format_duration(std::max(now - last.started, Milliseconds()));
  if (!status.recording) return fmt::format("Not recording. The last sweep was {} ago.", age);
  if (last.local_port_down)
    return "Not recording: perfmgrd is running, but its local port is down.";
  if (is_stale(status, now)) {
    return fmt::format("Stalled: perfmgrd is running, but the last sweep was {} ago. See its log.",
                       age);
  }
  return fmt::format("Recording {} every {}.", count_of(last.ports_planned, "port"),
                     format_duration(status.run.interval));
}

void add_for_programs(Report& report, std::string key, Cell cell) {
  report.add_fact(for_programs(std::move(key)), std::move(cell));
}

void add_for_people(Report& report, std::string heading, std::string text) {
  report.add_fact(for_people(std::move(heading)), std::move(text));
}

void add_run(Report& report, Input& input) {
  const storage::Status& status = input.source().status();
  const Environment& environment = input.environment();
  if (!environment.remote) report.add_fact({"database"}, environment.database);
  add_for_programs(report, "format", status.format);
  add_for_programs(report, "now", environment.now);
  add_for_programs(report, "recording", status.recording);
  add_for_programs(report, "stale", is_stale(status, environment.now));
  add_for_programs(report, "simulated", status.run.simulated);
  add_for_programs(report, "imported", status.run.imported);
  add_for_programs(report, "shard",
                   fmt::format("{}/{}", status.run.shard.number, status.run.shard.count));
  report.add_fact({"mode"}, to_string(status.run.mode));
  report.add_fact({"interval_seconds", Unit::None, "interval"}, status.run.interval);
  report.add_fact({"sweeps"}, status.sweep_count);
  const std::optional<Period> recorded = input.source().recorded();
  add_for_programs(report, "recorded_since", recorded ? Cell(recorded->since) : Cell());
}

void add_fabric(Report& report, const Census& census) {
  add_for_programs(report, "switches", census.switches);
  add_for_programs(report, "adapters", census.adapters);
  add_for_programs(report, "ports", census.ports);
  add_for_programs(report, "ports_up", census.ports_up);
  add_for_programs(report, "ports_in_init", census.ports_in_init);
  const std::string in_init =
      census.ports_in_init ? fmt::format(", {} in Init", census.ports_in_init) : "";
  add_for_people(
      report, "fabric",
      fmt::format("{}, {}, {} up{} and {} down", count_of(census.switches, "switch"),
                  count_of(census.adapters, "adapter"), count_of(census.ports_up, "port"), in_init,
                  census.ports - census.ports_up - census.ports_in_init));
}

void add_managers(Report& report, Input& input) {
  constexpr size_t kMostNamed = 4;
  const auto latest = storage::latest_managers(input.source().reader().database());
  const PeriodNames names(input.source());
  std::vector<Row> rows;
  std::map<ManagerState, std::vector<std::string>> by_state;
  for (const SubnetManager& manager : latest ? latest->managers : SubnetManagers()) {
    const Cell port = names.named(manager.port);
    rows.push_back({port, raw(manager.lid), to_string(manager.state),
                    manager.answers() ? Cell(manager.priority) : Cell()});
    by_state[manager.state].push_back(
        fmt::format("{} (LID {}{})", cell_text(port, Unit::Port), raw(manager.lid),
                    manager.answers() ? fmt::format(", priority {}", manager.priority) : ""));
  }
  const Cell table = nested({{"", Unit::Port}, {"lid"}, {"state"}, {"priority"}}, std::move(rows));
  add_for_programs(report, "managers", latest ? table : Cell());
  add_for_programs(report, "managers_since", latest ? Cell(latest->since) : Cell());
  if (!latest || by_state.contains(ManagerState::Unknown)) {
    return add_for_people(report, "SM master", "unknown");
  }
  // These two are shown even if there are none.
  for (const ManagerState state : {ManagerState::Master, ManagerState::Standby}) by_state[state];
  for (const ManagerState state :
       {ManagerState::Master, ManagerState::Standby, ManagerState::Silent,
        ManagerState::Discovering, ManagerState::Inactive}) {
    const auto found = by_state.find(state);
    if (found == by_state.end()) continue;
    const std::span<const std::string> all = found->second;
    std::string text = fmt::to_string(fmt::join(all.first(std::min(all.size(), kMostNamed)), ", "));
    if (all.size() > kMostNamed) text += fmt::format(" and {} more", all.size() - kMostNamed);
    add_for_people(report, fmt::format("SM {}", to_string(state)), all.empty() ? "none" : text);
  }
}

// A word for programs, and a clause for people.
std::pair<const char*, std::string> describe(storage::RouteProgress progress) {
  switch (progress.activity) {
    case RouteActivity::Off:
      return {"off", "not read by perfmgrd"};
    case RouteActivity::OtherShard:
      return {"other_shard", "read by shard 1"};
    case RouteActivity::TooLarge:
      return {"too_large", "too many to read in a run with --sweeps"};
    case RouteActivity::Blocked:
      return {"blocked", "cannot be read: SMPs do not get through"};
    case RouteActivity::Waiting:
      return {"waiting", "waiting for the subnet manager to finish"};
    case RouteActivity::Reading:
      return {"reading", fmt::format("being read, {}% done", progress.percent_read)};
    case RouteActivity::Checking:
      break;
  }
  return {"checking", ""};
}

void add_routes(Report& report, Input& input) {
  storage::Database& database = input.source().reader().database();
  const auto coverage = storage::read_route_coverage(database, Period::everything().until);
  const storage::RouteProgress progress = storage::read_route_progress(database);
  const auto [activity, doing] = describe(progress);
  add_for_programs(report, "route_activity", activity);
  add_for_programs(
      report, "route_percent_read",
      progress.activity == RouteActivity::Reading ? Cell(progress.percent_read) : Cell());
  add_for_programs(report, "route_tables", coverage ? Cell(coverage->known) : Cell());
  add_for_programs(report, "routes_since", coverage ? Cell(coverage->since) : Cell());
  add_for_programs(report, "routes_checked", coverage ? Cell(coverage->checked) : Cell());
  add_for_programs(report, "routes_outdated",
                   coverage && coverage->outdated ? Cell(*coverage->outdated) : Cell());
  if (input.source().status().run.imported) return;
  std::string text = "unknown";
  if (coverage) {
    text = fmt::format("known for {} of {}, {} {}", coverage->known,
                       count_of(coverage->switches, "switch"),
                       coverage->outdated ? "but outdated since" : "last checked",
                       format_local(coverage->outdated.value_or(coverage->checked)));
  }
  add_for_people(report, "routes", doing.empty() ? text : text + "; " + doing);
}

void add_incidents(Report& report, Input& input) {
  const std::vector<Incident> open = storage::open_incidents(input.source().reader().database());
  add_for_programs(report, "open_incidents", open.size());
  if (open.empty()) return;
  const size_t critical = std::ranges::count(open, Severity::Critical, &Incident::severity);
  add_for_people(report, "incidents",
                 fmt::format("{} critical and {} warning; see perfmgr-query health", critical,
                             open.size() - critical));
}

void add_last_sweep(Report& report, const std::optional<SweepStats>& last) {
  const auto add = [&](const char* key, auto member) {
    add_for_programs(report, key, last ? Cell((*last).*member) : Cell());
  };
  add("last_sweep", &SweepStats::started);
  add("sweep_seconds", &SweepStats::took);
  add("ports_planned", &SweepStats::ports_planned);
  add("ports_read", &SweepStats::ports_read);
  add("mads", &SweepStats::mads);
  add("timeouts", &SweepStats::timeouts);
  add("bad_replies", &SweepStats::bad_replies);
  add("silent_devices", &SweepStats::silent_devices);
  add("window", &SweepStats::window);
  add("local_port_down", &SweepStats::local_port_down);
  if (!last) return;
  add_for_people(
      report, "last sweep",
      fmt::format("{}, took {}", format_local(last->started), format_duration(last->took)));
  add_for_people(report, "ports read",
                 fmt::format("{} of {}, with {} and {}", cell_text(last->ports_read, Unit::Count),
                             cell_text(last->ports_planned, Unit::Count),
                             count_of(last->mads, "MAD"), count_of(last->timeouts, "timeout")));
}

void add_recent_sweeps(Report& report, Input& input) {
  const auto& last = input.source().status().last_sweep;
  size_t late = 0, dropped = 0;
  Milliseconds slowest{};
  if (last) {
    const Period recent{last->started - std::chrono::hours(1), Period::everything().until};
    const std::vector<SweepStats> sweeps = input.source().reader().sweeps(recent);
    for (const SweepStats& sweep : sweeps) {
      late += sweep.late;
      dropped += sweep.sweeps_dropped;
      slowest = std::max(slowest, sweep.took);
    }
    add_for_people(
        report, "lately",
        fmt::format("of the last {}, {} late and {} dropped; the slowest took {}",
                    count_of(sweeps.size(), "sweep"), late, dropped, format_duration(slowest)));
  }
  add_for_programs(report, "late_sweeps", late);
  add_for_programs(report, "dropped_sweeps", dropped);
}

void add_silent(Report& report, Input& input) {
  constexpr size_t kMostNamed = 8;
  const std::vector<Guid>& silent = input.source().status().silent;
  std::string names;
  for (size_t i = 0; i < std::min(silent.size(), kMostNamed); ++i) {
    names += (i > 0 ? ", " : "") + PeriodNames(input.source()).text(silent[i]);
  }
  if (silent.size() > kMostNamed) names += fmt::format(" and {} more", silent.size() - kMostNamed);
  add_for_people(report, "silent", names);
}

void add_disk(Report& report, Input& input, const storage::Status& status, size_t ports) {
  const storage::Retention& retention = status.retention;
  // Each port that has given its registers has a FEC mode.
  const size_t with_registers =
      std::min(ports, input.source().reader().properties(Property::FecMode).size());
  const uint64_t per_day =
      storage::estimate_bytes_per_day(ports, status.run) +
      storage::estimate_register_size(with_registers, status.run.interval, retention).per_day;
  const auto size = [](uint64_t bytes) { return format_quantity(double(bytes), "B"); };
  add_for_programs(report, "file_bytes", status.disk.file_bytes);
  add_for_programs(report, "estimated_bytes_per_day", per_day);
  add_for_programs(report, "max_bytes",
                   retention.max_bytes > 0 ? Cell(retention.max_bytes) : Cell());
  add_for_programs(report, "free_bytes", status.disk.free_bytes);
  add_for_programs(report, "min_free_bytes", retention.min_free_bytes);
  add_for_people(
      report, "file",
      fmt::format("{}, {}; a busy day adds about {}", size(status.disk.file_bytes),
                  retention.max_bytes > 0 ? "capped at " + size(retention.max_bytes) : "no cap",
                  size(per_day)));
  add_for_people(report, "free disk",
                 fmt::format("{}, of which {} is left alone", size(status.disk.free_bytes),
                             size(retention.min_free_bytes)));
}

void add_history(Report& report, const storage::Status& status) {
  Table table{.key = "history",
              .columns = {{"tier", Unit::None, "history"}, {"kept_for"}, {"since"}, {"until"}},
              .audience = Audience::People};
  const auto add = [&](const std::string& key, const char* label, Milliseconds kept,
                       const std::optional<Period>& period) {
    const Cell since = period ? Cell(period->since) : Cell();
    const Cell until = period ? Cell(period->until) : Cell();
    add_for_programs(report, key + "_retention_seconds", kept);
    add_for_programs(report, key + "_since", since);
    add_for_programs(report, key + "_until", until);
    table.rows.push_back({label, kept, since, until});
  };
  // The last bucket is still filling.
  const auto filled = [&](std::optional<Period> buckets) {
    if (buckets && status.samples) buckets->until = std::min(buckets->until, status.samples->until);
    return buckets;
  };
  add("samples", "every sample", status.retention.samples, status.samples);
  add("minutes", "5m rollups", status.retention.minutes, filled(status.minutes));
  add("hours", "1h rollups", status.retention.hours, filled(status.hours));
  add("events", "events", status.retention.events, status.events);
  report.tables.push_back(std::move(table));
}

void add_damage(Report& report, Input& input) {
  const bool verify = input.arguments().has("verify");
  if (verify) {
    for (std::string& limit : input.source().reader().verify())
      input.source().note(std::move(limit));
  }
  const auto& found = input.source().reader().damage();
  const uint64_t damaged = verify ? found.size() : input.source().status().damaged_chunks;
  report.add_fact({"damaged_chunks", Unit::None, "",
                   verify || damaged > 0 ? Audience::All : Audience::Programs},
                  damaged);
  if (found.empty()) return;
  Table& table = report.tables.emplace_back(Table{.key = "damage", .columns = {{"chunk"}}});
  for (const std::string& chunk : found) table.rows.push_back({chunk});
  report.exit_code = 1;
}

Report answer(Input& input) {
  const storage::Status& status = input.source().status();
  const Census census = take_census(input);
  Report report{.summary = summary_of(status, input.environment().now)};
  add_run(report, input);
  add_fabric(report, census);
  add_incidents(report, input);
  add_managers(report, input);
  add_routes(report, input);
  add_last_sweep(report, status.last_sweep);
  add_recent_sweeps(report, input);
  add_silent(report, input);
  add_disk(report, input, status, status.last_sweep ? status.last_sweep->ports_planned : 0);
  add_history(report, status);
  add_damage(report, input);
  if (status.excerpt)
    input.source().note("This file is a copy of " + period_text(*status.excerpt) + " alone.");
  return report;
}

}  // namespace

Command status_command() {
  return {
      .spec = {.name = "status",
               .summary = "Is it recording, how fast, how much, how far back",
               .options = {{.name = "verify",
                            .help =
                                "Check every table and chunk, and exit with 1 if one is damaged"}},
               .examples = {{"perfmgr-query status", "Check on the recorder"}}},
      .answer = answer,
      .local_options = {"verify"},
      .quick = true};
}

}  // namespace perfmgr::commands
