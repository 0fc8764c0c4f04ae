#include "perfmgr/import/record.h"

#include <algorithm>

#include "discovery/merge.h"
#include "perfmgr/recorder/recorder.h"
#include "storage/tables/forwarding_table.h"

namespace perfmgr::imports {
namespace {

// Unlike a scan, a snapshot is the whole fabric: what it lacks is down or gone.
Topology merge_whole(Topology known, Topology seen) {
  std::vector<Guid> gone;
  for (const Node& before : known.nodes()) {
    if (!seen.node(before.guid)) {
      gone.push_back(before.guid);
      seen.set_node({.guid = before.guid});
    }
    Node& node = *seen.node(before.guid);
    for (const Port& port : before.ports) {
      if (!node.port(port.number)) node.set_port({.number = port.number});
    }
  }
  // With no origin, merge() does not judge presence by what can be reached from there.
  const PortKey origin = std::exchange(seen.origin, {});
  known.origin = {};
  Topology merged = discovery::merge(known, seen).value_or(known);
  merged.origin = origin;
  for (Node& node : merged.nodes()) node.present = true;
  for (const Guid node : gone) merged.node(node)->present = false;
  return merged;
}

sweep::Result as_sweep(Time time, Snapshot snapshot, std::shared_ptr<const Topology> known) {
  sweep::Result result{.number = 1, .stats = {.started = time}};
  Topology merged = merge_whole(*known, std::move(snapshot.topology));
  result.topology = merged == *known ? known : std::make_shared<const Topology>(std::move(merged));
  result.readings = std::move(snapshot.readings);
  result.managers = std::move(snapshot.managers);
  result.details = std::move(snapshot.details);
  while (!snapshot.levels.empty()) {
    result.details.push_back(std::move(snapshot.levels.extract(snapshot.levels.begin()).mapped()));
  }
  // Files that contradict themselves can leave a reading without its port.
  const auto is_known = [&](PortKey key) {
    return key.number == 0 ? result.topology->node(key.node) != nullptr
                           : result.topology->port(key) != nullptr;
  };
  std::erase_if(result.readings, [&](const Reading& each) { return !is_known(each.port); });
  std::erase_if(result.details, [&](const SlowReading& each) { return !is_known(each.subject); });
  for (Reading& reading : result.readings) reading.time = time;
  for (SlowReading& reading : result.details) reading.time = time;

  for (const Node& node : result.topology->nodes()) {
    result.stats.ports_planned += std::ranges::count_if(node.ports, &Port::up);
  }
  result.stats.ports_read = result.readings.size();
  return result;
}

}  // namespace

void record(recorder::Settings settings, Time time, Snapshot snapshot) {
  constexpr Milliseconds kForEver = std::chrono::days(36500);
  settings.run = {.interval = std::chrono::hours(1), .one_shot = true, .imported = true};
  settings.retention = {kForEver, kForEver, kForEver, kForEver, 0, 0};
  recorder::Recorder recorder(settings);
  if (recorder.store().last_sweep() >= time) return;
  storage::Database& database = recorder.store().database();
  storage::Transaction transaction(database, storage::Access::Write);
  if (!snapshot.routes.empty()) storage::write_lid_order(database, snapshot.topology);
  for (const auto& [node, table] : std::exchange(snapshot.routes, {})) {
    storage::write_forwarding(database, node, time, table);
  }
  transaction.commit();
  if (!recorder.record(as_sweep(time, std::move(snapshot), recorder.store().topology()))) {
    throw Error("Cannot write {}. Mend that, and import again.", settings.database);
  }
  while (recorder.maintain()) continue;
  recorder.close(time);
}

}  // namespace perfmgr::imports
