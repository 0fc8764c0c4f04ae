#include "tests/storage/history.h"
#include "tests/support/catch.h"

namespace perfmgr::test {
namespace {

constexpr storage::Retention kShort{3h, 6h, 24h, 24h, 0, 0};

int64_t pages(History& history) { return *history.store->database().integer("PRAGMA page_count"); }

uint64_t file_bytes(History& history) {
  return pages(history) * *history.store->database().integer("PRAGMA page_size");
}

std::vector<Event> trims(History& history) {
  return history.reader().events(Period::everything(), {.kinds = {EventKind::HistoryTrimmed}});
}

bool totals_are_whole(History& history) {
  return history.reader().totals(history.everything()).ports ==
         history.expected_totals(history.everything());
}

void set_retention(History& history, const storage::Retention& retention) {
  history.retention = retention;
  history.store->reconfigure(history.run, retention);
}

}  // namespace

TEST_CASE("each tier expires in turn, the file stops growing, and the ledger outlasts them all") {
  History history(2, {.interval = 1min}, kShort);
  history.record(36 * 60);
  const int64_t steady = pages(history);
  history.record(24 * 60);
  CHECK(pages(history) <= steady + 2);

  const auto status = history.reader().status();
  const auto reaches = [&](const std::optional<Period>& tier, Milliseconds age,
                           Milliseconds slack) {
    return tier->since <= history.now - age && tier->since >= history.now - age - slack;
  };
  CHECK(reaches(status.samples, 3h, 2h));
  CHECK(reaches(status.minutes, 6h, 5min));
  CHECK(reaches(status.hours, 24h, 1h));
  CHECK(status.sweep_count == 60 * 60);
  history.reopen();
  CHECK(same_tallies(history.store->ledger(), history.ledger));
}

TEST_CASE("an edge moves to a bucket that remains, and the answer is exact for what it covers") {
  History history(2, {.interval = 1min}, kShort);
  history.record(30 * 60);
  auto reader = history.reader();
  const auto [age, resolution] = GENERATE(table<Milliseconds, Milliseconds>(
      {{100min, 0ms}, {337min, 5min}, {1000min, 1h}, {1700min, 1h}}));
  const Period asked{history.now - age - 1234ms, history.now - 77s};
  const auto totals = reader.totals({history.ports, asked});
  CHECK(totals.coverage.resolution == resolution);
  CHECK(totals.coverage.period.until == asked.until);
  CHECK((totals.coverage.period.since <= asked.since) == (age < 24h));
  CHECK((totals.ports == history.expected_totals({history.ports, totals.coverage.period})));

  std::vector<Summary> sums(history.ports.size());
  reader.summaries({history.ports, asked}, 2min, [&](Period bucket, auto summaries) {
    REQUIRE(std::ranges::equal(summaries, history.expected_totals({history.ports, bucket})));
    for (size_t i = 0; i < sums.size(); ++i) sums[i].add(summaries[i]);
  });
  CHECK((sums == totals.ports));
}

TEST_CASE("a one-second burst and a lone error still show when only hourly rollups remain") {
  History history(2, {.interval = 1s}, {1min, 1min, 48h, 48h, 0, 0});
  history.record(10);
  SweepRecord burst = history.next_sweep();
  burst.samples[0].duration = 1s;
  burst.samples[0].deltas[Counter::XmitBytes] = 6'000'000'000;
  burst.samples[0].deltas[Counter::LinkDowned] = 1;
  history.commit(burst);
  history.record(900);
  const auto totals = history.reader().totals({history.ports, {kMidnight, kMidnight + 1min}});
  CHECK(totals.coverage.resolution == 1h);
  CHECK(totals.ports[0].peak_rate(Counter::XmitBytes) == 6e9);
  CHECK(totals.ports[0].sums[Counter::LinkDowned] == 1);
}

TEST_CASE("a clock that jumps ahead wipes nothing, whether or not it comes back") {
  History history(2, {.interval = 1min}, kShort);
  history.record(100);
  const Milliseconds jump = std::chrono::years(70);
  history.now += jump;
  if (GENERATE(false, true)) history.reopen();
  history.record(30);
  if (GENERATE(false, true)) history.now -= jump;
  history.record(30);
  CHECK((history.stored_samples(history.everything()) == history.samples));
  CHECK(totals_are_whole(history));

  history.record(300);
  CHECK(history.reader().status().samples->since > kMidnight + 100min);
  const storage::SampleQuery recent{history.ports, {history.now - 1h, history.now}};
  CHECK((history.reader().totals(recent).ports == history.expected_totals(recent)));
}

TEST_CASE("runs of one sweep each, as from cron, get their sealing and purging done") {
  History history(2, {.interval = 10s, .one_shot = true}, {8h, 8h, 8h, 8h, 0, 0});
  for (int run = 0; run < 100; ++run) {
    history.now += 15min;
    history.reopen();
    history.record(1);
    history.store->close();
  }
  CHECK(history.reader().status().samples->since > history.now - 13h);
  CHECK(history.store->database().integer("SELECT count(*) FROM frames") < 20);
  CHECK(history.reader().recordings(Period::everything()).size() == 1);
}

TEST_CASE("at the cap the oldest samples go, one event says so, and rollups keep the totals") {
  History history(64, {.interval = 10s});
  history.record(900);
  const uint64_t cap = file_bytes(history);
  set_retention(history, {.max_bytes = cap, .min_free_bytes = 0});
  history.record(600);
  CHECK(file_bytes(history) <= cap);
  CHECK(history.reader().status().samples->since > kMidnight + 1h);
  REQUIRE(trims(history).size() == 1);
  CHECK_THAT(trims(history)[0].detail, mentions("cap"));
  CHECK(totals_are_whole(history));
}

TEST_CASE("at the cap a flood of events gives way before the samples do") {
  History history(2, {.interval = 1min}, {.max_bytes = 1'000'000, .min_free_bytes = 0});
  for (int sweep = 0; sweep < 1000; ++sweep) {
    SweepRecord record = history.next_sweep();
    record.events.assign(
        20, {history.now, EventKind::Cleared, history.ports[0], {}, std::string(60, 'x')});
    history.commit(record);
    history.store->maintain();
  }
  CHECK(file_bytes(history) <= 1'000'000);
  CHECK((history.stored_samples(history.everything()) == history.samples));
  CHECK(history.reader().status().events->length() > 1h);
}

TEST_CASE("rollups are said to reach as far as the samples, sealed or not") {
  History history(2, {.interval = 1min});
  history.record(30);
  const auto status = history.reader().status();
  CHECK(status.minutes == Period{kMidnight, kMidnight + 35min});
  CHECK(status.hours == Period{kMidnight, kMidnight + 1h});
}

TEST_CASE("the history starts with its first bucket once samples within that have expired") {
  History history(2, {.interval = 1s}, {.samples = 40s, .min_free_bytes = 0});
  history.record(30);
  CHECK(history.reader().status().earliest == history.reader().status().samples->since);
  history.record(200);
  CHECK(history.reader().status().earliest == kMidnight);
  CHECK(history.reader().resolution(kMidnight + 1min) == 5min);
  CHECK(totals_are_whole(history));
}

TEST_CASE("a disk that something else fills stops the file growing, and leaves it its history") {
  History history(64, {.interval = 10s});
  history.record(1200);
  const uint64_t before = file_bytes(history);
  set_retention(history, {.min_free_bytes = UINT64_MAX / 2});
  for (int i = 0; i < 100; ++i) history.store->maintain();
  history.record(600);
  CHECK(file_bytes(history) <= before + before / 20);
  CHECK(history.reader().status().samples->length() > 100min);
  REQUIRE(trims(history).size() == 1);
  CHECK_THAT(trims(history)[0].detail, mentions("floor"));
  CHECK(totals_are_whole(history));
}

TEST_CASE("in health mode a healthy fabric's file does not grow, yet readings keep their times") {
  History history(70, {.mode = Mode::Health, .interval = 10s});
  history.record(200);
  const int64_t before = pages(history);
  history.record(1000);
  CHECK(pages(history) <= before + 2);
  history.reopen();
  CHECK(history.store->ledger().find(history.ports[0])->time >= history.now);
  CHECK(same_tallies(history.store->ledger(), history.ledger));
}

TEST_CASE("one call of maintain for each sweep keeps the unsealed tail short") {
  History history(700);
  history.record(170);
  CHECK(history.store->database().integer("SELECT count(*) FROM frames") < 60);
}

}  // namespace perfmgr::test
