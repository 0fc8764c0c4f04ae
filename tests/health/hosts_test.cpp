#include "perfmgr/health/wording.h"
#include "storage/reader.h"
#include "tests/health/bench.h"
#include "tests/support/catch.h"

namespace perfmgr::health {
namespace {

using Notices = std::vector<std::string>;

// Four adapters on four leaves are one host.
struct GpuBench : Bench {
  explicit GpuBench(RunInfo run = {.mode = Mode::Health}) : Bench("", run) {
    for (size_t i = 0; i < 4; ++i) {
      fabric.node(far(rail(i)).node)->description = fmt::format("gpu01 mlx5_{}", i);
    }
    sweep();
  }

  PortKey rail(size_t i) const { return host_link(5 + 4 * i); }
  void set_rails(std::initializer_list<size_t> rails, bool up, Milliseconds apart) {
    for (const size_t i : rails) {
      set_link(rail(i), up);
      if (!up) grow(rail(i), Counter::LinkDowned, 1);
      sweeps(apart, 10s);
    }
  }
};

TEST_CASE("a dead rail is critical within a minute, until it is back") {
  GpuBench bench;
  bench.set_rails({1}, false, 30s);
  CHECK(bench.open().empty());
  bench.restart();
  bench.sweeps(20s, 10s);
  CHECK(bench.only().rule() == Rule::RailDown);
  CHECK(bench.only().subject == bench.rail(1));
  CHECK_THAT(bench.only().findings[0].evidence, mentions("running on 3 of 4 rails"));
  bench.set_rails({1}, true, 2min);
  CHECK(bench.notices() == Notices{"opened critical", "resolved critical"});
}

TEST_CASE("two rails that die together are both raised") {
  GpuBench bench;
  bench.set_rails({1, 2}, false, 10s);
  bench.sweeps(40s, 10s);
  CHECK(bench.open().size() == 2);
}

TEST_CASE("a reboot whose rails leave and return one by one is quiet") {
  GpuBench bench;
  bench.set_rails({0, 1, 2, 3}, false, 30s);
  bench.sweeps(GENERATE(0min, 5min, 90min));
  bench.set_rails({2, 0, 3, 1}, true, 4min);
  bench.sweeps(30min);
  CHECK(bench.notices().empty());
}

TEST_CASE("at a long interval, one look at a host in mid-reboot is no dead rail") {
  GpuBench bench({.mode = Mode::Health, .interval = 30min});
  if (GENERATE(false, true)) {
    bench.set_rails({0, 1, 2, 3}, false, 10s);
    bench.set_rails({0}, true, 10s);
  } else {
    bench.set_rails({0}, false, 10s);
  }
  bench.sweep(30min);  // which has not heard yet how the links were found after the last
  CHECK(bench.open().empty());
  bench.sweep(30min);
  CHECK_FALSE(bench.open().empty());
}

TEST_CASE("a rail that does not return from a reboot is raised, and once") {
  GpuBench bench;
  for (int reboot = 0; reboot < 2; ++reboot) {
    bench.set_rails({0, 1, 2, 3}, false, 10s);
    bench.sweeps(5min);
    bench.set_rails({0, 1, 2}, true, 10s);
    bench.sweeps(15min);
    CHECK(bench.only().subject == bench.rail(3));
  }
  CHECK(bench.notices() == Notices{"opened critical"});
}

TEST_CASE("once most rails are back from a reboot, the rest have five minutes") {
  GpuBench bench;
  bench.set_rails({0, 1, 2, 3}, false, 10s);
  bench.set_rails({0}, true, 8min);
  bench.set_rails({1, 2}, true, 10s);
  bench.sweeps(4min);
  CHECK(bench.open().empty());
  bench.sweeps(1min);
  CHECK(bench.only().subject == bench.rail(3));
}

TEST_CASE("rails that are not being read do not show that a host is running") {
  GpuBench bench;
  for (const size_t i : {1, 2, 3}) {
    bench.unread.insert({bench.rail(i), bench.far(bench.rail(i))});
  }
  bench.set_rails({0}, false, 10min);
  CHECK(bench.open().empty());
  bench.sweeps(6min);
  CHECK(bench.only().rule() == Rule::RailDown);
}

TEST_CASE("a host whose adapters keep their counters may reboot every day") {
  GpuBench bench;
  for (int day = 0; day < 4; ++day) {
    for (size_t i = 0; i < 4; ++i) {
      for (const PortKey end : {bench.rail(i), bench.far(bench.rail(i))}) {
        bench.grow(end, Counter::LinkDowned, 1);
      }
    }
    bench.sweep();
    bench.sweep(24h);
  }
  CHECK(bench.notices().empty());
}

TEST_CASE("a rail that is accepted stays quiet until it has been back") {
  GpuBench bench;
  bench.set_rails({1}, false, 1min);
  CHECK(bench.accept(bench.far(bench.rail(1))) == 1);
  bench.sweeps(1h);
  CHECK(bench.open().empty());
  bench.set_rails({1}, true, 5min);
  bench.set_rails({1}, false, 1min);
  CHECK(bench.only().rule() == Rule::RailDown);
}

TEST_CASE("the rails of a lost leaf are in its incident, and get time when it is back") {
  GpuBench bench;
  bench.set_power(bench.rail(1).node, false);
  bench.sweeps(1h);
  CHECK(bench.only().rule() == Rule::SwitchGone);
  for (uint8_t i = 0; i < 4; ++i) bench.set_link(bench.uplink(9, i), true);
  bench.sweeps(2min, 10s);
  CHECK(bench.open().empty());
  bench.sweeps(2min, 10s);
  CHECK(bench.only().rule() == Rule::RailDown);
}

TEST_CASE("from cron, a dead rail is raised at once") {
  GpuBench bench({.mode = Mode::Health, .one_shot = true});
  bench.set_link(bench.rail(1), false);
  bench.restart();
  bench.sweep(5min);
  CHECK(bench.only().rule() == Rule::RailDown);
}

TEST_CASE("an adapter that is up and silent is named, unless its host is booting") {
  Bench bench;
  bench.sweep();
  const bool booting = GENERATE(false, true);
  if (booting) bench.grow(bench.host_link(5), Counter::LinkDowned, 1);
  bench.extra.silent = {bench.far(bench.host_link(5)).node};
  bench.sweeps(2min);
  CHECK(bench.open().empty() == booting);
  bench.sweeps(15min);
  CHECK(bench.only().rule() == Rule::AdapterSilent);
  CHECK(bench.only().other == bench.far(bench.host_link(5)));
}

TEST_CASE("a rail that drops and returns silent gets no time to boot if the others stayed up") {
  GpuBench bench;
  bench.grow(bench.rail(1), Counter::LinkDowned, 1);
  bench.extra.silent = {bench.far(bench.rail(1)).node};
  bench.sweeps(2min);
  CHECK(bench.only().rule() == Rule::AdapterSilent);
}

TEST_CASE("the adapters behind a silent switch add nothing to its incident") {
  Bench bench;
  bench.sweep();
  bench.extra.silent = {bench.host_link(5).node, bench.far(bench.host_link(5)).node};
  bench.sweeps(2h, 5min);
  CHECK(bench.only().rule() == Rule::SwitchSilent);
}

TEST_CASE("a neighbour that does not say what it is, is named by the switch's port") {
  Bench bench;
  const PortKey port = bench.host_link(5);
  bench.fabric.port(bench.far(port))->state = PortState::Down;
  bench.fabric.port(port)->far_end.reset();
  bench.sweeps(2min);
  CHECK(bench.only().rule() == Rule::NeighbourSilent);
  CHECK(bench.only().subject == port);
}

}  // namespace
}  // namespace perfmgr::health
