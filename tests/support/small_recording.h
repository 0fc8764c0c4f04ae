#pragma once

#include <mutex>

#include "perfmgr/metrics/live_state.h"
#include "storage/store.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::test {

// A database of one switch with an adapter on each of two ports, and the live state that goes with
// it. A test fills `next` and commits it.
class SmallRecording {
 public:
  static constexpr Guid kSwitch{0x10};
  static constexpr PortKey kSwitchPort{kSwitch, 1};
  static constexpr PortKey kAdapterPort{Guid{0x21}, 1};
  static constexpr std::array kPorts{kSwitchPort, kAdapterPort, PortKey{kSwitch, 2},
                                     PortKey{Guid{0x22}, 1}};
  static constexpr Milliseconds kInterval{10'000};
  static constexpr Time kStart{Milliseconds(1'700'000'000'000)};

  explicit SmallRecording(Mode mode = Mode::Profile, Time start = kStart)
      : now(start), run_{mode, kInterval}, store_(path(), run_, {}) {
    Topology topology;
    Names names{{kSwitch, {"leaf1"}}};
    Node leaf{.guid = kSwitch, .type = NodeType::Switch, .device_id = 0xD2F0, .wait_tick = 7};
    for (const uint8_t i : {1, 2}) {
      const Guid adapter{0x20U + i};
      const LinkRate rate{4, Speed::EDR};
      leaf.set_port({i, PortState::Active, Lid{1}, 0, kSwitch, rate, {}, {}, PortKey{adapter, 1}});
      topology.set_node({.guid = adapter})
          .set_port({1,
                     PortState::Active,
                     Lid(1 + i),
                     0,
                     Guid{0x120U + i},
                     rate,
                     {},
                     {},
                     PortKey{kSwitch, i}});
      names[adapter] = {"node" + std::to_string(i)};
    }
    topology.set_node(leaf);
    next.topology = std::make_shared<Topology>(topology);
    next.names = std::make_shared<Names>(names);
  }

  std::string path() const { return folder.path("perfmgr.db"); }

  // The first reading of every port, with `value` in each counter.
  void commit_baselines(uint64_t value, CounterSet counters = kSweptCounters) {
    Counts values;
    for (const Counter counter : counters) values[counter] = value;
    for (const PortKey port : kPorts) {
      next.baselines.push_back({port, now, counters, counters & kTrafficCounters, values});
    }
    commit();
  }

  // An exact sample in which nothing was counted, for the caller to change.
  Sample& add_sample(PortKey port, CounterSet known = kSweptCounters) {
    const Milliseconds duration = now - store_.ledger().find(port)->time;
    return next.samples.emplace_back(Sample{.port = port,
                                            .time = now,
                                            .duration = duration,
                                            .known = known,
                                            .gap = duration > kInterval});
  }

  void change_port(PortKey port, const std::function<void(Port&)>& change) {
    auto topology = std::make_shared<Topology>(*next.topology);
    change(*topology->port(port));
    next.topology = topology;
  }

  void rename(Guid node, const std::string& name) {
    auto names = std::make_shared<Names>(*next.names);
    (*names)[node].mapped = name;
    next.names = names;
  }

  void commit() {
    const std::lock_guard lock(mutex_);
    next.stats = {.started = now, .took = Milliseconds(5)};
    store_.commit(next);
    store_.maintain();
    last_sweep_ = next.stats;
    next = {.topology = next.topology, .names = next.names};
    now += kInterval;
  }

  // From any thread.
  metrics::LiveState state() {
    const std::lock_guard lock(mutex_);
    return {.run = run_,
            .topology = store_.topology(),
            .names = store_.names(),
            .ports = metrics::port_totals(store_.ledger()),
            .last_sweep = last_sweep_};
  }

  storage::Database& database() { return store_.database(); }

  ScratchFolder folder;
  Time now;
  SweepRecord next;

 private:
  RunInfo run_;
  storage::Store store_;
  std::optional<SweepStats> last_sweep_;
  std::mutex mutex_;
};

}  // namespace perfmgr::test
