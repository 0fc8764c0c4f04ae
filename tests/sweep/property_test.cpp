#include <random>

#include "base/log.h"
#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

using namespace perfmgr;
using namespace perfmgr::test;

namespace {

// Plays random faults on a fabric that is being recorded.
class Mischief {
 public:
  explicit Mischief(uint64_t seed)
      : random_(seed),
        lab_({.seed = seed,
              .hardware = sim::Hardware::Mixed,
              .activation_delay = 1500ms,
              .wear = {.old_traffic = true, .old_errors = 0.1}},
             sim::fat_tree(4, 2)),
        ports_(lab_.ports()) {}

  void play(size_t sweeps) {
    lab_.record();
    for (size_t sweep = 0; sweep < sweeps; ++sweep) {
      if (below(3) == 0) strike();
      if (below(25) == 0) mend();
      below(30) == 0 ? void(lab_.run().sweep()) : void(lab_.record());
    }
    mend();
    lab_.record(20);
  }

  void check() {
    const SweepStats last = lab_.run().record_last().stats;
    REQUIRE(last.ports_read == ports_.size());
    REQUIRE(lab_.fabric.requests().not_gets == 0);
    const std::vector<Summary> totals = lab_.totals();
    for (size_t i = 0; i < ports_.size(); ++i) {
      const PortKey port = ports_[i];
      for (const Counter counter : lab_.fabric.last_read(port).present) {
        const uint64_t sum = totals[i].sums[counter], truth = lab_.truth(port, counter);
        // A clear that new counts overtake leaves no trace, so a cleared counter may fall short.
        const bool right = cleared_[port].has(counter) || totals[i].saturated.has(counter)
                               ? sum <= truth
                               : sum == truth && !totals[i].cleared.has(counter);
        INFO(to_string(port.node) << ":" << int(port.number) << " " << info(counter).name << " is "
                                  << sum << " of " << truth);
        REQUIRE(right);
      }
    }
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  double sometimes(double most) { return below(3) == 0 ? most * double(below(100)) / 100 : 0; }
  PortKey any_port() { return ports_[below(ports_.size())]; }
  // Only some nodes are ever cleared, so that the rest must stay exact to the end.
  PortKey clearable_port() {
    for (;;) {
      const PortKey port = any_port();
      if (stable_hash({port.node}) % 3 == 0 && port.node != lab_.host(0).node) return port;
    }
  }

  sim::ReplyFaults any_faults() {
    return {.loss = sometimes(0.4),
            .delay = Milliseconds(int(sometimes(500))),
            .late = sometimes(0.1),
            .duplicate = sometimes(0.2),
            .truncated = sometimes(0.1),
            .garbage = sometimes(0.1),
            .busy = sometimes(0.3),
            .never_completes = sometimes(0.05),
            .instant_timeouts = below(2) == 0,
            .silent_pma = below(8) == 0,
            .redirect = below(4) == 0 ? sim::Redirect(below(4)) : sim::Redirect::None};
  }

  void strike() {
    sim::Fabric& fabric = lab_.fabric;
    const PortKey port = any_port();
    const auto error = Counter(index(Counter::SymbolErrors) + below(13));
    switch (below(16)) {
      case 0:
        return fabric.set_faults(any_faults());
      case 1:
        return fabric.set_faults(port.node, any_faults());
      case 2:
        return fabric.link_down(port);
      case 3:
        return fabric.flap(port, 2, 700ms, 2s);
      case 4:
        return fabric.swap_lids(port, any_port());
      case 5:
        if (++moves_ < 10'000) fabric.move_lid(port);
        return;
      case 6:
        return clear(CounterSet::from_bits(uint32_t(random_())));
      case 7:
        return reboot();
      case 8:
        return fabric.set_hung(port.node, port.node != lab_.host(0).node);
      case 9:
        return fabric.set_local_device_present(below(3) != 0);
      case 10:
        return lab_.clock.step_wall(std::chrono::seconds(int(below(2000)) - 1000));
      case 11:
        return rescan_or_crash();
      default:
        return fabric.add(port, error, 1 + below(5));
    }
  }

  void clear(CounterSet counters) {
    const PortKey port = clearable_port();
    cleared_[port] |= counters;
    lab_.fabric.clear(port, counters);
  }

  void reboot() {
    const Guid node = clearable_port().node;
    for (const Port& port : lab_.topology.node(node)->ports) {
      cleared_[{node, port.number}] = kSweptCounters;
    }
    lab_.fabric.reboot(node, {.down_for = std::chrono::seconds(below(5))});
  }

  void rescan_or_crash() {
    lab_.fabric.set_local_device_present(true);  // nothing starts or scans without one
    lab_.fabric.set_scan_loss(sometimes(0.3));
    if (!lab_.fabric.check_local_port().empty()) return;
    below(4) == 0 ? lab_.crash() : lab_.run().rescan();
  }

  void mend() {
    sim::Fabric& fabric = lab_.fabric;
    fabric.set_faults({});
    fabric.set_local_device_present(true);
    for (const PortKey port : ports_) {
      fabric.set_faults(port.node, std::nullopt);
      fabric.set_hung(port.node, false);
      fabric.link_up(port);
    }
  }

  std::mt19937_64 random_;
  Lab lab_;
  std::vector<PortKey> ports_;
  std::map<PortKey, CounterSet> cleared_;
  unsigned moves_ = 0;
};

void play_and_check(uint64_t seed, size_t sweeps) {
  log::set_level(log::Level::Error);
  INFO("seed " << seed);
  Mischief mischief(seed);
  mischief.play(sweeps);
  mischief.check();
}

}  // namespace

TEST_CASE("random faults lose no count and invent none") {
  play_and_check(GENERATE(range(1, 21)), 300);
}

TEST_CASE("a million sweeps of random faults lose no count and invent none", "[.long]") {
  play_and_check(GENERATE(range(1000, 2000)), 1000);
}
