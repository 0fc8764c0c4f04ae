#include "tests/storage/history.h"

#include <algorithm>

namespace perfmgr::test {
namespace {

using enum Counter;

constexpr uint64_t kFirstSwitch = 0xb83fd20300a00000;
constexpr uint64_t kFirstHost = 0x0002c90300000000;
constexpr size_t kSwitchPorts = 40;

void add_traffic(std::mt19937_64& random, uint64_t load, Sample& from, Sample& to) {
  const uint64_t packets = load + random() % (load / 16 + 3);
  const uint64_t words = packets * 500 + random() % (load + 1);
  from.deltas[XmitPackets] = from.deltas[UnicastXmitPackets] = packets;
  to.deltas[RcvPackets] = to.deltas[UnicastRcvPackets] = packets;
  from.deltas[XmitBytes] = to.deltas[RcvBytes] = words;
  from.deltas[XmitWait] = random() % (load + 1);
}

}  // namespace

Topology star_topology(size_t links) {
  Topology topology;
  for (size_t i = 0; i < links; ++i) {
    const PortKey near{Guid{kFirstSwitch + i / kSwitchPorts}, uint8_t(i % kSwitchPorts + 1)};
    const PortKey far{Guid{kFirstHost + i}, 1};
    const auto port = [](PortKey own, PortKey other, size_t lid) {
      return Port{own.number, PortState::Active, Lid(lid), 0, own.node, {4, Speed::HDR}, {}, {},
                  other};
    };
    if (near.number == 1) {
      topology.set_node({.guid = near.node,
                         .type = NodeType::Switch,
                         .port_count = kSwitchPorts,
                         .description = fmt::format("leaf{}", i / kSwitchPorts)});
    }
    topology.node(near.node)->set_port(port(near, far, 40'000 + i / kSwitchPorts));
    topology.set_node({.guid = far.node, .port_count = 1, .description = fmt::format("node{}", i)})
        .set_port(port(far, near, i + 1));
    topology.origin = far;
  }
  return topology;
}

History::History(size_t links, RunInfo run, storage::Retention retention, uint64_t seed)
    : run(run),
      retention(retention),
      random(seed),
      topology(std::make_shared<Topology>(star_topology(links))) {
  Names described;
  for (const Node& node : topology->nodes()) {
    described[node.guid] = {node.description, NameSource::Description, "",
                            node.is_switch() ? "" : node.description};
    if (node.is_switch()) continue;
    ports.push_back(*node.ports[0].far_end);
    ports.push_back({node.guid, 1});
  }
  names = std::make_shared<Names>(described);
  reopen();
}

void History::reopen() {
  store.reset();
  store = std::make_unique<storage::Store>(path, run, retention);
}

SweepRecord History::next_sweep() {
  now += run.interval;
  SweepRecord record{{.started = now, .took = 5ms}, topology, names};
  const CounterSet read = run.mode == Mode::Health ? kErrorCounters : kSweptCounters;
  for (size_t i = 0; i < ports.size(); i += 2) {
    const Time time = now + Milliseconds(i / 64 + random() % 2);
    std::array<Sample, 2> ends;
    if (run.mode == Mode::Profile) {
      const uint64_t load = i % 4 == 0 ? 100'000 : 0;
      add_traffic(random, load, ends[0], ends[1]);
      add_traffic(random, load, ends[1], ends[0]);
    }
    for (size_t end = 0; end < 2; ++end) {
      const Tally* tally = ledger.find(ports[i + end]);
      if (!tally) {
        Baseline baseline{ports[i + end], time, kSweptCounters, kSweptCounters};
        for (const Counter counter : kTrafficCounters) baseline.values[counter] = random();
        record.baselines.push_back(baseline);
        continue;
      }
      record.samples.push_back({tally->port,
                                time,
                                std::max(time - tally->time, 1ms),
                                read,
                                {},
                                {},
                                time - tally->time > 2 * run.interval,
                                ends[end].deltas});
    }
  }
  return record;
}

void History::commit(const SweepRecord& record) {
  store->commit(record);
  for (const Baseline& baseline : record.baselines) ledger.apply(baseline);
  for (const Sample& sample : record.samples) {
    ledger.apply(sample);
    if (run.mode == Mode::Profile || sample.deltas != Counts() || !sample.cleared.empty()) {
      samples[sample.port].push_back(sample);
    }
  }
}

void History::record(size_t sweeps) {
  for (size_t i = 0; i < sweeps; ++i) {
    commit(next_sweep());
    store->maintain();
  }
}

std::vector<Summary> History::expected_totals(const storage::SampleQuery& query) const {
  std::vector<Summary> totals(query.ports.size());
  for (size_t i = 0; i < totals.size(); ++i) {
    const auto found = samples.find(query.ports[i]);
    if (found == samples.end()) continue;
    for (const Sample& sample : found->second) {
      if (!query.period.contains(sample.time)) continue;
      Sample chosen = sample;
      for (const Counter counter : kSweptCounters - query.counters) chosen.deltas[counter] = 0;
      totals[i].add(chosen);
    }
  }
  return totals;
}

std::map<PortKey, std::vector<Sample>> History::stored_samples(
    const storage::SampleQuery& query) const {
  std::map<PortKey, std::vector<Sample>> found;
  reader().samples(query, [&](size_t position, const Sample& sample) {
    found[query.ports[position]].push_back(sample);
  });
  return found;
}

bool intact(storage::Database& database) {
  auto verdict = database.query("PRAGMA integrity_check");
  return verdict.step() && verdict.text(0) == "ok";
}

bool same_tallies(const Ledger& a, const Ledger& b) {
  return a.tallies().size() == b.tallies().size() &&
         std::ranges::all_of(a.tallies(), [&](const Tally& tally) {
           return b.find(tally.port) && *b.find(tally.port) == tally;
         });
}

}  // namespace perfmgr::test
