#include "perfmgr/mad/mad.h"
#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

using namespace perfmgr;
using namespace perfmgr::test;
using sim::Hardware;

TEST_CASE("no fault of the wire loses or invents a count") {
  const sim::ReplyFaults faults = GENERATE(values<sim::ReplyFaults>({
      {.loss = 0.2},
      {.loss = 0.2, .instant_timeouts = true},
      {.delay = 600ms},
      {.late = 0.2},
      {.duplicate = 0.3},
      {.truncated = 0.2},
      {.garbage = 0.2},
      {.nonsense = 0.05},
      {.busy = 0.3},
      {.never_completes = 0.1},
      {.redirect = sim::Redirect::ToQueuePair},
  }));
  Lab lab({.hardware = Hardware::Typical, .wear = {.old_traffic = true}});
  lab.sweep.registers = sweep::RegisterGroups::none();  // registers_test.cpp has them on a bad wire
  lab.record();
  lab.fabric.set_faults(faults);
  lab.record(30);
  CHECK(lab.samples(lab.host(3)).size() >= 5);
  lab.fabric.set_faults({});
  lab.record(10);
  CHECK(lab.inexact_counts() == kNoFaults);
  CHECK(lab.events(EventKind::Cleared).empty());
  CHECK(lab.events(EventKind::NodeGone).empty());
}

TEST_CASE("a redirection that leads nowhere makes the device silent, and costs few MADs") {
  const auto redirect = GENERATE(sim::Redirect::Loop, sim::Redirect::GidOnly);
  Lab lab;
  lab.record();
  const Guid node = lab.host(3).node;
  lab.fabric.set_faults(node, sim::ReplyFaults{.redirect = redirect});
  CHECK(lab.record(20).silent == std::vector{node});
  CHECK(lab.fabric.requests(node).perf_mgt < 200);
}

TEST_CASE("silent devices are backed off and do not delay other ports") {
  Lab lab({.hardware = Hardware::Typical}, sim::fat_tree(8, 8));
  lab.record(2);
  const std::vector<Guid> silent{lab.host(9).node, lab.host(70).node, lab.switch_node(5)};
  for (const Guid node : silent) lab.fabric.set_faults(node, sim::ReplyFaults{.silent_pma = true});
  lab.record(10);
  const uint64_t asked = lab.fabric.requests(silent[2]).perf_mgt;
  const sweep::Result result = lab.record(30);

  CHECK(result.stats.took < 20ms);
  CHECK(result.stats.ports_read == result.stats.ports_planned - 10);
  CHECK(result.silent.size() == 3);
  CHECK(lab.fabric.requests(silent[2]).perf_mgt - asked <= 5);
  for (const Sample& sample : lab.samples(lab.far_end(lab.host(9)))) {
    CHECK(sample.duration.count() == Approx(1000).margin(30));
  }
  // They answer by directed route, so they are not gone.
  CHECK(lab.events(EventKind::Silent).size() == 3);
  CHECK(lab.events(EventKind::NodeGone).empty());

  for (const Guid node : silent) lab.fabric.set_faults(node, std::nullopt);
  CHECK(lab.record(10).silent.empty());
  CHECK(lab.events(EventKind::Answering).size() == 3);
  CHECK(lab.inexact_counts() == kNoFaults);
  const auto samples = lab.samples(lab.host(9));
  CHECK(samples.at(1).gap);
  CHECK(samples.at(1).duration > 40s);
}

TEST_CASE("a device that comes and goes makes few events, and the last says how it ended") {
  Lab lab({.traffic = {.workload = sim::Workload::Silent}}, sim::fat_tree(4, 1));
  lab.settings.run.interval = 10s;
  for (int spell = 0; spell < 10; ++spell) {
    lab.fabric.set_faults(lab.host(3).node, sim::ReplyFaults{.silent_pma = true});
    REQUIRE(lab.record(6).silent.size() == 1);
    lab.fabric.set_faults(lab.host(3).node, std::nullopt);
    REQUIRE(lab.record(8).silent.empty());
  }
  CHECK(lab.events(EventKind::Silent).size() == 2);
  CHECK(lab.events(EventKind::Answering).size() == 1);
  lab.record(90);
  CHECK(lab.events(EventKind::Answering).size() == 2);
}

TEST_CASE("a slow switch falls behind alone, and every port of it is still read") {
  Lab lab({.hardware = Hardware::Extended}, sim::fat_tree(8, 2));
  lab.settings.run.interval = 200ms;
  lab.record(2);
  const PortKey slow = lab.far_end(lab.host(9));
  lab.fabric.set_faults(slow.node, sim::ReplyFaults{.delay = 190ms});
  lab.record(50);
  CHECK(lab.samples(lab.host(9)).size() == 51);
  CHECK(lab.clock.now().time_since_epoch() < 11s);
  for (uint8_t number = 1; number <= 8; ++number) {
    CHECK(lab.samples({slow.node, number}).size() > 10);
  }
}

TEST_CASE("congestion that drops queries makes no device gone") {
  Lab lab({.hardware = Hardware::Typical, .traffic = {.load = 4}}, sim::fat_tree(8, 2));
  lab.record();
  lab.fabric.set_faults({.congestion_loss = 3, .congestion_delay = 2s});
  uint32_t timeouts = 0;
  for (int i = 0; i < 60; ++i) timeouts += lab.record().stats.timeouts;
  CHECK(timeouts > 0);
  lab.fabric.set_faults({});
  lab.record(10);
  CHECK(lab.events(EventKind::NodeGone).empty());
  CHECK(lab.inexact_counts() == kNoFaults);
}

TEST_CASE("the window shrinks under loss and recovers") {
  Lab lab({}, sim::fat_tree(8, 8));
  CHECK(lab.record(2).stats.window == 256);
  lab.fabric.set_faults({.loss = 0.2});
  CHECK(lab.record(5).stats.window < 128);
  lab.fabric.set_faults({});
  CHECK(lab.record(30).stats.window == 256);
}

TEST_CASE("the window and the cap for each device hold") {
  Lab lab({.service_time = 200us}, sim::fat_tree(8, 8));
  lab.sweep.max_outstanding = 40;
  lab.sweep.max_per_device = 2;
  lab.sweep.max_smps = 1;
  lab.record(3);
  CHECK(lab.fabric.requests().most_in_flight == 40);
  for (const Node& node : lab.topology.nodes()) {
    CHECK(lab.fabric.requests(node.guid).most_in_flight <= 2 + 1);
  }
}

TEST_CASE("the two ends of a link are read together, and many devices work at once") {
  Lab lab({.hardware = Hardware::Modern, .service_time = 200us}, sim::fat_tree(8, 8));
  const sweep::Result result = lab.record(2);
  CHECK(result.stats.took <= 3ms);  // one at a time would take 150 ms
  for (size_t i = 0; i < result.readings.size(); i += 2) {
    const Reading &one = result.readings[i], &other = result.readings[i + 1];
    REQUIRE(lab.far_end(one.port) == other.port);
    REQUIRE(std::chrono::abs(one.instant - other.instant) < 1ms);
  }
}

TEST_CASE("the cap on MADs a second holds, and a sweep that overruns loses nothing") {
  Lab lab;
  lab.sweep.max_mads_per_second = 50;
  std::vector<Instant> sent;
  lab.fabric.on_request([&](auto&, auto&) { sent.push_back(lab.clock.now()); });
  CHECK(lab.record(4).stats.late);
  for (size_t i = 0; i + 51 < sent.size(); ++i) REQUIRE(sent[i + 51] - sent[i] >= 1s);
  CHECK(lab.inexact_counts() == kNoFaults);
}

TEST_CASE("a spread sweep takes most of its interval and keeps it") {
  Lab lab;
  lab.sweep.spread = true;
  const SweepStats stats = lab.record(4).stats;
  CHECK(stats.took.count() == Approx(800).margin(30));
  CHECK_FALSE(stats.late);
  CHECK(lab.samples(lab.host(7)).back().duration.count() == Approx(1000).margin(5));
}

TEST_CASE("the service level and the M_Key go on the wire") {
  Lab lab({.m_key = 0x1234});
  lab.sweep.sl = 5;
  lab.sweep.m_key = 0x1234;
  size_t wrong = 0;
  lab.fabric.on_request([&](const mad::Mad& mad, const mad::Address& to) {
    wrong += mad::question_of(mad).mad_class == mad::MadClass::Performance && to.sl != 5;
  });
  lab.record();
  lab.fabric.link_down(lab.host(3));
  lab.record(3);
  CHECK(wrong == 0);
  CHECK(lab.events(EventKind::NodeGone).size() == 1);
}

TEST_CASE("losing the local port or device is survived, and blamed on nobody else") {
  const bool device = GENERATE(false, true);
  Lab lab;
  lab.record(2);
  device ? lab.fabric.set_local_device_present(false) : lab.fabric.link_down(lab.host(0));
  const sweep::Result result = lab.record(10);
  CHECK(result.stats.local_port_down);
  CHECK(result.readings.empty());
  device ? lab.fabric.set_local_device_present(true) : lab.fabric.link_up(lab.host(0));
  CHECK(lab.record().stats.ports_read == lab.ports().size());
  CHECK(lab.inexact_counts() == kNoFaults);
  CHECK(lab.events(EventKind::LocalPortDown).size() == 1);
  CHECK(lab.events(EventKind::LocalPortUp).size() == 1);
  CHECK(lab.events(EventKind::Silent).empty());
  CHECK(lab.events(EventKind::NodeGone).empty());
}

TEST_CASE("a device whose readings can never be confirmed is called silent") {
  Lab lab({.m_key = 0x1234});  // which the sweep was not given
  lab.fabric.add(lab.host(3), Counter::SymbolErrors, 5);
  lab.record(2);
  lab.fabric.clear(lab.host(3), Counter::SymbolErrors);
  CHECK(lab.record(40).silent == std::vector{lab.host(3).node});
  CHECK(lab.events(EventKind::Silent).size() == 1);
  CHECK(lab.events(EventKind::Answering).empty());
}
