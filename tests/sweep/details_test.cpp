#include "storage/reader.h"
#include "tests/support/catch.h"
#include "tests/support/slow_totals.h"
#include "tests/sweep/lab.h"

using namespace perfmgr;
using namespace perfmgr::test;
using enum Counter;
using sim::Hardware;

TEST_CASE("each device's own tick is recorded") {
  Lab lab;
  const auto topology = lab.record(3).topology;
  CHECK(topology->node(lab.switch_node(0))->wait_tick == 7);
}

TEST_CASE("details are fetched when their parent counter moves, and only then") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Idle}});
  const PortKey fresh = lab.far_end(lab.host(1)), worn = lab.far_end(lab.host(2));
  const auto discard = [&](PortKey port, uint64_t count) {
    lab.fabric.add(port, XmitDiscards, count);
    lab.fabric.add(port, HeadOfQueueDiscards, count);
  };
  discard(worn, 500);
  lab.record(5);
  CHECK(lab.fabric.requests(PmaAttribute::PortXmitDiscardDetails) == 1);  // worn's baseline
  discard(fresh, 7);
  discard(worn, 9);
  lab.record(5);
  CHECK(lab.details(fresh) == std::map<Counter, uint64_t>{{HeadOfQueueDiscards, 7}});
  CHECK(lab.details(worn) == std::map<Counter, uint64_t>{{HeadOfQueueDiscards, 9}});
  CHECK(lab.fabric.requests(PmaAttribute::PortXmitDiscardDetails) == 3);
  CHECK(lab.fabric.requests(PmaAttribute::PortRcvErrorDetails) == 0);
}

TEST_CASE("optional counters are read slowly from the devices that have them") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}});
  lab.sweep.optional = {.fec = true, .vl_wait = true, .congestion_control = true, .interval = 5s};
  const PortKey port = lab.far_end(lab.host(1));
  lab.record(8);
  const std::map<Counter, uint64_t> added{
      {FecUncorrectableBlocks, 2}, {RcvBecn, 3}, {XmitTimeCongested, 4}, {Vl0XmitWait, 5}};
  for (const auto& [counter, count] : added) lab.fabric.add(port, counter, count);
  lab.record(8);
  CHECK(lab.details(port) == added);
  CHECK(lab.fabric.requests(PmaAttribute::PortRcvConCtrl) <= 4 * lab.ports().size());
}

TEST_CASE("a device that lacks an optional attribute is asked for it at most twice") {
  const bool by_silence = GENERATE(false, true);
  Lab lab;
  lab.fabric.set_faults({.lacks_optional = true, .unsupported_is_silence = by_silence});
  lab.sweep.optional.interval = 1s;
  CHECK(lab.record(20).stats.timeouts == 0);
  // The subnet manager's adapter is asked only for what another device has given.
  const size_t most = (lab.topology.nodes().size() - 1) * (by_silence ? 2 : 1);
  CHECK(lab.fabric.requests(PmaAttribute::PortExtendedSpeedsCounters) == most);
  CHECK(lab.fabric.requests(PmaAttribute::PortSamplesControl) == most);
  CHECK(lab.inexact_counts() == kNoFaults);
}

TEST_CASE("the host driver's answers to attributes that it lacks are never taken for details") {
  Lab lab({.hardware = Hardware::HostDriver});
  lab.sweep.optional.interval = 1s;
  lab.record(3);
  lab.fabric.add(lab.host(1), RcvErrors, 9);
  lab.record(3);
  CHECK(lab.stored(lab.host(1), RcvErrors) == 9);
  CHECK(lab.details(lab.host(1)).empty());
}

TEST_CASE("old details under a parent that was cleared are not taken for new") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Idle}});
  const PortKey port = lab.far_end(lab.host(1));
  lab.fabric.add(port, HeadOfQueueDiscards, 40'000);
  lab.record(2);
  for (int i = 0; i < 2; ++i) {
    lab.fabric.add(port, XmitDiscards, 1);
    lab.fabric.add(port, HeadOfQueueDiscards, 1);
    lab.record(3);
  }
  CHECK(lab.details(port) == std::map<Counter, uint64_t>{{HeadOfQueueDiscards, 1}});
}

TEST_CASE("a flap between two FEC readings loses no block") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}});
  lab.sweep.optional.interval = 5s;
  const PortKey port = lab.far_end(lab.host(1));
  lab.record(8);
  lab.fabric.add(port, FecUncorrectableBlocks, 6);
  lab.fabric.flap(port, 1, 1ms, 1s);
  lab.record(12);
  CHECK(lab.details(port)[FecUncorrectableBlocks] == 6);
}

TEST_CASE("a detail counter at its ceiling reads as stuck, and one that stands still as zero") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}});
  lab.sweep.optional.interval = 2s;
  const PortKey full = lab.far_end(lab.host(1)), quiet = lab.far_end(lab.host(2));
  lab.fabric.add(full, FecUncorrectableBlocks, UINT32_MAX);
  lab.record(8);
  const test::SlowTotals totals =
      test::slow_totals(storage::Reader(lab.settings.database),
                        {{full, quiet}, Period::everything(), {FecUncorrectableBlocks, RcvFecn}});
  CHECK(totals.at(0, 0).stuck());
  CHECK((totals.at(1, 0).known && totals.at(1, 0).sum == 0 && totals.at(1, 0).covered >= 2s));
  CHECK(totals.at(1, 1).empty());
}

TEST_CASE("details span a restart, and runs of a single sweep read them") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}});
  lab.settings.run.mode = GENERATE(Mode::Profile, Mode::Health);
  const PortKey port = lab.far_end(lab.host(1));
  lab.fabric.add(port, FecUncorrectableBlocks, 1000);
  for (int run = 0; run < 3; ++run) {
    lab.run().record_last();
    lab.crash();
    lab.clock.sleep_until(lab.clock.now() + 300s);
    lab.fabric.add(port, FecUncorrectableBlocks, 6);
    lab.fabric.add(port, XmitDiscards, 2);
    lab.fabric.add(port, InactiveDiscards, 2);
  }
  CHECK(lab.details(port) ==
        std::map<Counter, uint64_t>{{InactiveDiscards, 4}, {FecUncorrectableBlocks, 12}});
}

TEST_CASE("details in a sweep that never reaches the disk are not lost") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}});
  lab.sweep.optional.interval = 1s;
  const PortKey port = lab.host(1);
  lab.record(3);
  lab.fabric.add(port, FecUncorrectableBlocks, 6);
  for (int i = 0; i < 3; ++i) lab.run().sweep();
  if (GENERATE(false, true)) lab.crash();
  lab.record(3);
  CHECK(lab.details(port) == std::map<Counter, uint64_t>{{FecUncorrectableBlocks, 6}});
}

TEST_CASE("a last sweep does not wait long for devices that ignore optional attributes") {
  Lab lab({}, sim::fat_tree(16, 16));
  lab.fabric.set_faults({.lacks_optional = true, .unsupported_is_silence = true});
  lab.run().record_last();
  CHECK(lab.clock.now().time_since_epoch() < 1500ms);
}
