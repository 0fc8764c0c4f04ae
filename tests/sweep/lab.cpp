#include "tests/sweep/lab.h"

#include <fmt/core.h>

#include "storage/reader.h"

namespace perfmgr::test {

Lab::Lab(const sim::Settings& model, Topology cabling)
    : clock(Time(1'800'000'000s)), topology(std::move(cabling)), fabric(topology, clock, model) {
  settings.database = folder.path("lab.db");
  settings.node_name_map = folder.write("map", "");
  settings.run = {.interval = 1s, .simulated = true};
  settings.retention.samples = std::chrono::days(365);
  settings.retention.min_free_bytes = 0;
}

recorder::SteppedRun& Lab::run() {
  if (!run_) {
    fabric.catch_up();
    run_.emplace(fabric, fabric, clock, settings, sweep);
  }
  return *run_;
}

PortKey Lab::host(size_t n) const { return {topology.nodes()[n].guid, 1}; }

Guid Lab::switch_node(size_t n) const {
  const auto nodes = topology.nodes();
  return std::ranges::find_if(nodes, &Node::is_switch)[std::ptrdiff_t(n)].guid;
}

std::vector<PortKey> Lab::ports() const {
  std::vector<PortKey> all;
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) all.push_back({node.guid, port.number});
  }
  return all;
}

std::vector<Sample> Lab::samples(PortKey port) const {
  std::vector<Sample> found;
  storage::Reader(settings.database)
      .samples({{port}, Period::everything()},
               [&](size_t, const Sample& sample) { found.push_back(sample); });
  return found;
}

std::vector<Summary> Lab::totals() const {
  std::vector<Summary> sums(ports().size());
  storage::Reader(settings.database)
      .samples({ports(), Period::everything()},
               [&](size_t position, const Sample& sample) { sums[position].add(sample); });
  return sums;
}

uint64_t Lab::stored(PortKey port, Counter counter) const {
  uint64_t sum = 0;
  for (const Sample& sample : samples(port)) sum += sample.deltas[counter];
  return sum;
}

std::map<Counter, uint64_t> Lab::details(PortKey port, size_t end) const {
  std::map<Counter, uint64_t> sums;
  storage::Reader(settings.database)
      .details({{port}, Period::everything()}, [&](size_t, const DetailSample& detail) {
        if (index(detail.counter) < end) sums[detail.counter] += detail.delta;
      });
  return sums;
}

std::vector<Event> Lab::events(EventKind kind) const {
  return storage::Reader(settings.database).events(Period::everything(), {.kinds = {kind}});
}

Topology Lab::stored_topology(Time at) const {
  return storage::Reader(settings.database).topology(at);
}

uint64_t Lab::truth(PortKey port, Counter counter) const {
  return fabric.last_read(port).totals[counter] - fabric.first_read(port).totals[counter];
}

std::string Lab::inexact_counts() {
  const SweepStats last = run().record_last().stats;
  std::string faults;
  if (last.ports_read != last.ports_planned || last.ports_read == 0) {
    faults = fmt::format("the last sweep read {} of {}\n", last.ports_read, last.ports_planned);
  }
  const std::vector<Summary> sums = totals();
  const std::vector<PortKey> keys = ports();
  for (size_t i = 0; i < keys.size(); ++i) {
    for (const Counter counter : fabric.last_read(keys[i]).present) {
      const uint64_t sum = sums[i].sums[counter], expected = truth(keys[i], counter);
      const bool flagged = (sums[i].cleared | sums[i].saturated).has(counter);
      if (flagged ? sum > expected : sum != expected) {
        faults += fmt::format("{}:{} {} is {}, not {}\n", to_string(keys[i].node), keys[i].number,
                              info(counter).name, sum, expected);
      }
    }
  }
  return faults.substr(0, 1000);
}

}  // namespace perfmgr::test
