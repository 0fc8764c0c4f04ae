#include "tests/commands/recording.h"

#include "base/units.h"
#include "discovery/merge.h"
#include "naming/namer.h"

namespace perfmgr::test {

using namespace std::chrono_literals;

Recording::Recording(RunInfo run, storage::Retention retention)
    : environment{.database = folder.path("history.db")},
      store_(environment.database, run, retention) {
  topology.set_node({.guid = kLeaf,
                     .type = NodeType::Switch,
                     .device_id = 0xD2F0,
                     .port_count = 40,
                     .wait_tick = 7,
                     .description = "MF0;leaf:MQM8700/U1"});
  add_host(kNode1, "node1 mlx5_0", 1);
  add_host(kNode2, "node2 mlx5_0", 2);
  topology.origin = {kNode1, 1};
}

void Recording::add_host(Guid guid, const std::string& description, uint8_t leaf_port) {
  if (const Port* taken = topology.port({kLeaf, leaf_port})) {
    topology.node(taken->far_end->node)->present = false;
    topology.port(*taken->far_end)->state = PortState::Down;
  }
  topology.set_node({.guid = guid, .port_count = 1, .description = description})
      .set_port(
          {.number = 1, .lid = Lid(raw(guid)), .guid = guid, .far_end = PortKey{kLeaf, leaf_port}});
  topology.node(kLeaf)->set_port(
      {.number = leaf_port, .lid = Lid{1}, .guid = kLeaf, .far_end = PortKey{guid, 1}});
  set_link(leaf_port, kHdr);
}

void Recording::replace_leaf(Guid guid, uint8_t left_out) {
  Node heir = *topology.node(kLeaf);
  heir.guid = guid;
  std::erase_if(heir.ports, [&](const Port& port) { return port.number == left_out; });
  for (const Port& port : heir.ports) topology.port(*port.far_end)->far_end->node = guid;
  if (left_out) {
    set_link(left_out, kHdr, PortState::Down);
    topology.node(topology.port({kLeaf, left_out})->far_end->node)->present = false;
  }
  topology.node(kLeaf)->present = false;
  for (Port& port : topology.node(kLeaf)->ports) port.state = PortState::Down;
  topology.set_node(std::move(heir));
}

void Recording::set_link(uint8_t leaf_port, LinkRate rate, PortState state) {
  Port* near = topology.port({kLeaf, leaf_port});
  for (Port* port : {near, topology.port(*near->far_end)}) {
    port->rate = rate;
    port->state = state;
  }
}

void Recording::sweep(size_t times, const std::function<void(Sample&)>& change) {
  for (size_t i = 0; i < times; ++i, now += 10s) {
    SweepRecord record{.stats = {.started = now, .took = 5ms},
                       .topology = store_.topology(),
                       .names = store_.names()};
    if (*record.topology != topology) {
      naming::Naming named = naming::assign_names(topology, *record.names, {}, now);
      record.events = discovery::changes(*record.topology, topology, now);
      record.events.insert(record.events.end(), named.events.begin(), named.events.end());
      record.topology = std::make_shared<Topology>(topology);
      record.names = std::make_shared<Names>(std::move(named.names));
    }
    for (const Node& node : topology.nodes()) {
      for (const Port& port : node.ports) {
        if (!port.up()) continue;
        Sample sample{.port = {node.guid, port.number},
                      .time = now + 1ms,
                      .duration = 10s,
                      .known = kSweptCounters};
        if (seen_.insert(sample.port).second) {
          record.baselines.push_back({sample.port, now - 10s, kSweptCounters, kSweptCounters});
        }
        if (change) change(sample);
        if (sample.duration > 0s) record.samples.push_back(sample);
        ++record.stats.ports_planned;
      }
    }
    record.details = std::exchange(details, {});
    record.slow_readings = std::exchange(slow_readings, {});
    for (const Event& event : std::exchange(events, {})) record.events.push_back(event);
    store_.commit(record);
    store_.maintain();
  }
}

std::string Recording::text(const commands::Command& command, const Given& given,
                            reports::Format format) {
  Arguments arguments;
  for (const auto& [name, value] : given) arguments.add(name, value);
  environment.now = now;
  commands::Input input(environment, arguments);
  reports::StringOutput output;
  render(build_report(command, input), {format}, output);
  return output.text;
}

nlohmann::json Recording::json(const commands::Command& command, const Given& given) {
  return nlohmann::json::parse(text(command, given, reports::Format::Json));
}

std::string Recording::at(int seconds) {
  return format_utc(kStart + std::chrono::seconds(seconds));
}

}  // namespace perfmgr::test
