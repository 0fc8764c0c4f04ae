#include "tests/health/bench.h"
#include "tests/support/catch.h"

namespace perfmgr::health {
namespace {

using enum Counter;
using enum Bench::Refusal;
using Rules = std::vector<Rule>;

// Of what has been announced since the last commit that worked.
Rules unsaved_rules(Bench& bench) {
  Rules rules;
  const auto unsaved = bench.monitor().unsaved();
  for (const Notice& notice : unsaved->notices) {
    rules.push_back(unsaved->incidents.at(notice.incident).rule());
  }
  return rules;
}

TEST_CASE("commits that fail neither count errors twice nor lose an incident") {
  Bench bench;
  bench.sweep();
  bench.refuse(GENERATE(AtOnce, AtTheEnd));
  bench.grow(bench.uplink(4), RcvErrors, 6);
  bench.grow(bench.uplink(8), RcvErrors, 60);
  bench.sweep();
  bench.grow(bench.uplink(4), RcvErrors, 3);
  bench.sweep();
  CHECK(bench.open().empty());
  CHECK(unsaved_rules(bench) == Rules{Rule::ReceiveErrors});
  if (GENERATE(false, true)) bench.restart();
  bench.refuse(Never);
  bench.sweep();
  CHECK(!bench.monitor().unsaved());
  CHECK(bench.only().subject == bench.uplink(8));
  CHECK_THAT(bench.only().findings.front().evidence, mentions("60 receive errors"));
  CHECK(bench.notices() == std::vector<std::string>{"opened warning"});
}

TEST_CASE("a disk that stays full is one incident, and the fabric is judged meanwhile") {
  Bench bench;
  bench.sweep();
  bench.refuse(GENERATE(AtOnce, AtTheEnd));
  bench.extra.stats.sweeps_dropped = 1;
  bench.sweeps(5h, 5min);
  CHECK(unsaved_rules(bench) == Rules{Rule::RecordingFailing});

  // Spread over the five hours, this would be too little.
  bench.grow(bench.uplink(4), RcvErrors, 12);
  bench.set_link(bench.uplink(8), false);
  bench.sweeps(10min);
  CHECK(unsaved_rules(bench) == Rules{Rule::RecordingFailing, Rule::ReceiveErrors, Rule::LinkDown});

  bench.refuse(Never);
  bench.extra.stats.sweeps_dropped = 0;
  bench.sweeps(3min);
  CHECK(bench.open().size() == 2);
  CHECK(bench.notices() == std::vector<std::string>{"opened critical", "opened warning",
                                                    "opened critical", "resolved critical"});
}

TEST_CASE("slow counters are not counted twice while commits fail") {
  Bench bench;
  bench.sweep();
  bench.refuse(AtOnce);
  const Time start = bench.now;
  for (const uint64_t total : {60, 74, 75}) {
    bench.extra.details = {{.port = bench.uplink(4),
                            .time = bench.now + 5s,
                            .duration = bench.now + 5s - start,
                            .counter = FecUncorrectableBlocks,
                            .delta = total}};
    bench.sweeps(10s, 5s);
    CHECK(unsaved_rules(bench).size() == (total == 75));
  }
}

TEST_CASE("a run from cron that cannot store its sweep says so at once") {
  Bench bench("", {.mode = Mode::Health, .one_shot = true});
  bench.sweep();
  bench.restart();
  bench.refuse(GENERATE(AtOnce, AtTheEnd));
  bench.sweep(5min);
  CHECK(unsaved_rules(bench) == Rules{Rule::RecordingFailing});
}

TEST_CASE("what is accepted as the disk recovers stays closed, and the rest is kept") {
  Bench bench;
  bench.sweep();
  bench.grow(bench.uplink(4), RcvErrors, 60);
  bench.sweep();
  bench.refuse(AtOnce);
  bench.grow(bench.uplink(4), RcvErrors, 60);
  bench.grow(bench.uplink(8), RcvErrors, 60);
  bench.sweep();
  bench.refuse(Never);
  CHECK(bench.accept(bench.uplink(4)) == 1);
  bench.sweep();
  bench.grow(bench.uplink(4), RcvErrors, 1);
  bench.sweeps(2min);
  CHECK(bench.only().subject == bench.uplink(8));
  CHECK(bench.notices().size() == 3);
}

}  // namespace
}  // namespace perfmgr::health
