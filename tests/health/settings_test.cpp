#include <random>
#include <sstream>

#include "perfmgr/health/store/memory_codec.h"
#include "perfmgr/health/thresholds_file.h"
#include "tests/health/bench.h"
#include "tests/support/catch.h"

namespace perfmgr::health {
namespace {

TEST_CASE("a setting changes what it names, and keeps the other defaults") {
  const Settings settings = settings_from(
      "{rules: {bit_error_rate: {warning: {rate: 1e-13}}, link-down: {severity: warning}}}");
  Rules expected = default_rules();
  expected[index(Rule::BitErrorRate)].warning->rate = 1e-13;
  expected[index(Rule::LinkDown)].severity = Severity::Warning;
  CHECK(settings.rules == expected);
}

TEST_CASE("mistakes in health settings are named") {
  const auto [yaml, complaint] = GENERATE(table<std::string, std::string>(
      {{"{rules: {flaping: off}}", "Did you mean 'flapping'"},
       {"{rules: {flapping: 3}}", "expected 'off'"},
       {"{rules: {flapping: {severity: critical}}}", "The keys here are warning, critical"},
       {"{rules: {flapping: {warning: {count: 0}}}}", "not a whole number from 1"},
       {"{rules: {relay-errors: {warning: {window: 1h}}}}", "'count' is missing"},
       {"{overrides: [{select: 'node[1-', rules: {flapping: off}}]}", "select"},
       {"{overrides: [{select: a, rules: {sweeps-late: off}}]}", "not about one cable"},
       {"{error-thresholds: /no/such/file}", "/no/such/file"}}));
  CHECK_THROWS_WITH(settings_from(yaml), mentions(complaint) && mentions("test.yaml:1"));
}

TEST_CASE("a thresholds file is read in old and new spellings") {
  CHECK(parse_thresholds("# ours\nSymbolErrorCounter=10\n\n  XmtDiscards = 0x20 # busy\n"
                         "LinkRecovers=010\nPortXmitWait=1000\nMystery=1\nVL15Dropped=0",
                         "file") == std::map<Counter, uint64_t>{{Counter::SymbolErrors, 10},
                                                                {Counter::XmitDiscards, 32},
                                                                {Counter::LinkErrorRecoveries, 8},
                                                                {Counter::Vl15Dropped, 0}});
  const std::string bad = GENERATE("RcvErrors", "RcvErrors=", "RcvErrors=-1", "RcvErrors=1,000");
  CHECK_THROWS_WITH(parse_thresholds("\n" + bad, "file"), mentions("file:2: expected"));
}

TEST_CASE("a thresholds file's number may be reached in a day, but not passed") {
  const test::ScratchFolder folder;
  Bench bench("{error-thresholds: " + folder.write("t", "\xEF\xBB\xBFSymbolErrors=500\r\n") + "}");
  bench.sweep();
  bench.grow(bench.uplink(4), Counter::SymbolErrors, 500);
  bench.sweeps(23h, 1h);
  CHECK(bench.open().empty());
  bench.grow(bench.uplink(4), Counter::SymbolErrors, 1);
  bench.sweep();
  CHECK(bench.only().severity() == Severity::Warning);
}

// The naive twin keeps every sample.
TEST_CASE("merged buckets never invent a breach, and miss only marginal ones") {
  std::mt19937_64 random(GENERATE(1, 2, 3, 4));
  const Threshold threshold{.count = 100, .window = 1h};
  std::vector<Bucket> merged, all;
  size_t breaches = 0;
  Time now(24h);
  for (int sample = 0; sample < 1500; ++sample) {
    now += 10s * (1 + random() % (sample % 500 < 250 ? 8 : 30));
    all.push_back({now, 10s, 1 + random() % 3});
    add_bucket(merged, all.back(), threshold.window);
    const uint64_t truth = breach(all, {1, 1h})->count;
    const bool found = breach(merged, threshold).has_value();
    REQUIRE(merged.size() <= 32);
    REQUIRE((found ? truth >= 100 : truth < 125));
    breaches += found;
  }
  CHECK(breaches > 100);
  CHECK(breaches < 1400);
}

TEST_CASE("rule state has fixed bytes, and any that are cut short are refused") {
  const Memory memory{
      .growth = {{{Guid{1}, 2}, Counter::RcvErrors, Time(3ms), {{Time(4ms), 5ms, 300, 0}}}},
      .states = {{Rule::LinkDown, Time(6ms)}},
      .rates = {.former = {4, Speed::HDR}}};
  const std::string bytes = encode(memory);
  CHECK(std::vector<uint8_t>(bytes.begin(), bytes.end()) ==
        std::vector<uint8_t>{1, 1, 2, 11, 3, 1, 4, 5, 0xAC, 2, 0, 0, 0, 0, 3, 6, 4, 7, 0, 0, 0});
  CHECK(decode_memory(bytes) == memory);
  for (size_t size = 0; size < bytes.size(); ++size) CHECK(!decode_memory(bytes.substr(0, size)));
}

TEST_CASE("the rule numbers in a format-1 file keep their meaning") {
  std::istringstream names(
      "switch_gone switch_silent link_down flapping degraded bit_error_rate fec_uncorrectable "
      "link_recoveries link_integrity receive_errors buffer_overruns counter_stuck discards "
      "constraint_errors remote_physical_errors relay_errors vl15_dropped qp1_dropped blind_ports "
      "local_port_down sweeps_late disk_nearly_full notifications_failing recording_failing");
  const auto memory_in_state = [](int number) {
    return decode_memory(std::string{0, 0, 0, char(number + 1), 0, 0, 0, 0, 0, 0});
  };
  int number = 0;
  for (std::string name; names >> name; ++number) {
    const Rule rule = find_rule(name).value();
    CHECK(memory_in_state(number).value().states.contains(rule));
    CHECK(Subject::of(rule).key.number == number);
  }
  CHECK_FALSE(memory_in_state(126));
}

TEST_CASE("a subject's bad states are timed and stored each by itself") {
  const PortKey cable{Guid{1}, 2};
  Memories memories({});
  for (Time now(1s); now <= Time(3s); now += 1s) {
    CHECK(memories.in_state(cable, Rule::Degraded, now) == Time(1s));
    if (now > Time(1s)) CHECK(memories.in_state(cable, Rule::LinkDown, now) == Time(2s));
    memories.end_sweep(now, false);
  }
  CHECK(decode_memory(encode(memories.read(cable))) == memories.read(cable));
  memories.in_state(cable, Rule::LinkDown, Time(4s));
  memories.end_sweep(Time(4s), false);
  CHECK(memories.read(cable).states == std::map<Rule, Time>{{Rule::LinkDown, Time(2s)}});
}

}  // namespace
}  // namespace perfmgr::health
