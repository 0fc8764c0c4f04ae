#include "perfmgr/metrics/health_series.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/version.h"
#include "perfmgr/metrics/port_view.h"
#include "storage/reader.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/manager_table.h"

namespace perfmgr::metrics {
namespace {

double epoch_seconds(Time time) { return seconds_in(time.time_since_epoch()); }

class SeriesList {
 public:
  void gauge(std::string_view name, std::string_view help, double value, Labels labels = {}) {
    all.push_back({name, Type::Gauge, help, value, std::move(labels)});
  }
  void counter(std::string_view name, std::string_view help, double value) {
    all.push_back({name, Type::Counter, help, value});
  }

  std::vector<Series> all;
};

void add_daemon(const LiveState& state, SeriesList& list) {
  const RunInfo& run = state.run;
  list.gauge("perfmgr_info", "What the daemon was started to do.", 1,
             {{"mode", std::string(to_string(run.mode))},
              {"shard", fmt::format("{}/{}", run.shard.number, run.shard.count)},
              {"simulated", run.simulated ? "true" : "false"},
              {"version", version()}});
  const DaemonTotals& totals = state.totals;
  list.gauge("perfmgr_start_time_seconds", "When the daemon started.",
             epoch_seconds(totals.started));
  list.gauge("perfmgr_interval_seconds", "From one sweep to the next.", seconds_in(run.interval));
  list.counter("perfmgr_sweeps_total", "Sweeps stored.", totals.sweeps);
  list.counter("perfmgr_sweeps_late_total", "Sweeps that overran the interval.",
               totals.late_sweeps);
  list.counter("perfmgr_sweeps_dropped_total", "Sweeps not stored, as the disk was behind.",
               totals.dropped_sweeps);
  list.counter("perfmgr_mads_total", "MADs sent by sweeps.", totals.mads);
  list.counter("perfmgr_mad_timeouts_total", "MADs that got no reply.", totals.timeouts);
  list.counter("perfmgr_bad_replies_total", "Replies that were unusable.", totals.bad_replies);
  list.counter("perfmgr_commit_failures_total", "Failures to store a sweep.",
               totals.failed_commits);
  list.gauge("perfmgr_database_bytes", "The size of the database.", state.database_bytes);
  list.gauge("perfmgr_disk_free_bytes", "Free space on the database's disk.", state.free_bytes);
}

void add_sweep(const SweepStats& sweep, SeriesList& list) {
  list.gauge("perfmgr_last_sweep_timestamp_seconds", "When the last stored sweep started.",
             epoch_seconds(sweep.started));
  list.gauge("perfmgr_sweep_duration_seconds", "How long it took.", seconds_in(sweep.took));
  list.gauge("perfmgr_ports_planned", "Ports that it was to read.", sweep.ports_planned);
  list.gauge("perfmgr_ports_read", "Ports that it did read.", sweep.ports_read);
  list.gauge("perfmgr_window_mads", "MADs that it allowed in flight.", sweep.window);
  list.gauge("perfmgr_local_port_up", "Whether the port that MADs leave by works.",
             !sweep.local_port_down);
}

// What the exporter says of its two collectors, which here are one sweep.
void add_collectors(const LiveState& state, const SweepStats& sweep, SeriesList& list) {
  std::array<double, 2> unread{};
  for (const ExportedPort& port : exported_ports(state)) {
    const bool read = port.totals && port.totals->time >= sweep.started;
    unread[port.view.node->is_switch()] += port.view.port->up() && !read;
  }
  std::array<double, 2> silent{};
  for (const Guid guid : state.silent) {
    if (const Node* node = state.topology->node(guid)) ++silent[node->is_switch()];
  }
  const auto add = [&](std::string_view name, std::string_view help, std::array<double, 2> values) {
    list.gauge(name, help, values[0], {{"collector", "hca"}});
    list.gauge(name, help, values[1], {{"collector", "switch"}});
  };
  const double took = seconds_in(sweep.took);
  const double started = epoch_seconds(sweep.started);
  add("infiniband_exporter_collect_errors", "Ports that are up but were not read.", unread);
  add("infiniband_exporter_collect_timeouts", "Devices that answer no counter query.", silent);
  add("infiniband_exporter_collector_duration_seconds", "How long the last sweep took.",
      {took, took});
  add("infiniband_exporter_last_execution", "When the last sweep started.", {started, started});
}

void add_remote_write(const RemoteWriteTotals& totals, SeriesList& list) {
  list.gauge("perfmgr_remote_write_sent_timestamp_seconds", "Everything older has been sent.",
             epoch_seconds(totals.sent_until));
  list.counter("perfmgr_remote_write_samples_total", "Samples taken by the receiver.",
               totals.samples_sent);
  list.counter("perfmgr_remote_write_refused_samples_total",
               "Samples in requests refused for good.", totals.samples_refused);
  list.counter("perfmgr_remote_write_retries_total", "Requests sent again.", totals.retries);
}

Labels incident_labels(const LiveState& state, const Incident& incident, Time now) {
  Labels labels{{"incident", std::to_string(incident.id)},
                {"rule", std::string(to_string(incident.rule()))},
                {"severity", std::string(to_string(incident.severity()))},
                {"silenced", incident.silenced(now) ? "true" : "false"}};
  if (const auto& subject = incident.subject) {
    const auto view = find_port(*state.topology, *state.names, *subject);
    labels.push_back({"guid", to_string(view ? view->guid() : subject->node)});
    labels.push_back({"node", name_of(*state.names, subject->node)});
    if (subject->number != 0) labels.push_back({"port", std::to_string(subject->number)});
  }
  if (const auto& other = incident.other) {
    labels.push_back({"uplink", name_of(*state.names, other->node)});
    labels.push_back({"uplink_port", std::to_string(other->number)});
  }
  return labels;
}

void add_incidents(const LiveState& state, std::span<const Incident> incidents, SeriesList& list) {
  const Time now = wall_time();
  for (const Severity severity : {Severity::Warning, Severity::Critical}) {
    const auto counts = [&](const Incident& incident) {
      return incident.severity() == severity && !incident.silenced(now);
    };
    list.gauge("perfmgr_open_incidents", "Open incidents that are not silenced.",
               std::ranges::count_if(incidents, counts),
               {{"severity", std::string(to_string(severity))}});
  }
  for (const Incident& incident : incidents) {
    list.gauge("perfmgr_incident_start_time_seconds", "When an open incident began.",
               epoch_seconds(incident.since), incident_labels(state, incident, now));
  }
}

void add_managers(const LiveState& state, const SubnetManagers& managers, SeriesList& list) {
  for (const SubnetManager& manager : managers) {
    list.gauge("perfmgr_subnet_manager_info", "1 for each subnet manager.", 1,
               {{"guid", to_string(manager.port.node)},
                {"node", name_of(*state.names, manager.port.node)},
                {"port", std::to_string(manager.port.number)},
                {"state", std::string(to_string(manager.state))},
                {"priority", manager.answers() ? std::to_string(manager.priority) : ""}});
  }
  if (std::ranges::count(managers, ManagerState::Unknown, &SubnetManager::state) > 0) return;
  for (const ManagerState counted : {ManagerState::Master, ManagerState::Standby}) {
    list.gauge("perfmgr_subnet_managers", "Subnet managers that answer.",
               std::ranges::count(managers, counted, &SubnetManager::state),
               {{"state", std::string(to_string(counted))}});
  }
}

}  // namespace

std::vector<Series> health_series(const LiveState& state, const std::string& database) {
  SeriesList list;
  add_daemon(state, list);
  if (state.last_sweep) {
    add_sweep(*state.last_sweep, list);
    add_collectors(state, *state.last_sweep, list);
  }
  if (state.remote_write) add_remote_write(*state.remote_write, list);
  for (const Guid node : state.silent) {
    list.gauge("perfmgr_node_silent", "1 for a node that is there but answers no counter query.", 1,
               {{"guid", to_string(node)}, {"node", name_of(*state.names, node)}});
  }
  try {
    storage::Reader reader(database);
    add_incidents(state, storage::open_incidents(reader.database()), list);
    if (const auto latest = storage::latest_managers(reader.database())) {
      add_managers(state, latest->managers, list);
    }
  } catch (const Error& error) {
    // The rest matters most when the disk is in trouble.
    log::warning("The metrics lack the incidents: {}", error.what());
  }
  return std::move(list.all);
}

}  // namespace perfmgr::metrics
