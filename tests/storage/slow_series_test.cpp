#include <algorithm>

#include "fabric/properties.h"
#include "storage/backup.h"
#include "storage/series/slow_codec.h"
#include "storage/sql.h"
#include "tests/storage/history.h"
#include "tests/support/catch.h"
#include "tests/support/slow_totals.h"

namespace perfmgr::test {
namespace {

using enum Counter;
using namespace storage;
using std::chrono::days;

constexpr Gauge kHeat = Gauge::ModuleTemperature;
const std::vector<SlowSeries> kSeries{FecUncorrectableBlocks, RcvFecn, kHeat};

// A history with slow readings, and a naive twin of them.
struct SlowHistory : History {
  using History::History;

  // Reads some of the ports that `watched` lists. The samples are in the twin once committed.
  SweepRecord next() {
    now += run.interval;
    SweepRecord record{{.started = now}, topology, names};
    for (const PortKey port : watched) {
      if (random() % 4 == 0) continue;
      const Time time = now - Milliseconds(random() % 2000);
      for (const Counter counter : {FecUncorrectableBlocks, RcvFecn}) {
        record.details.push_back({port, time, run.interval + Milliseconds(random() % 9), counter,
                                  random() % 50 == 0, random() % 50 == 0,
                                  random() % 2 ? 0 : random() >> random() % 64});
      }
      record.slow_readings.push_back(
          {.subject = port, .time = time, .gauges = {{kHeat, int32_t(random()) >> random() % 32}}});
    }
    return record;
  }

  void keep(const SweepRecord& record) {
    store->commit(record);
    for (const DetailSample& each : record.details) {
      twin[each.port].push_back(
          {each.counter, each.cleared, each.saturated, each.time, each.duration, each.delta});
    }
    for (const SlowReading& reading : record.slow_readings) {
      for (const auto [gauge, value] : reading.gauges) {
        twin[reading.subject].push_back(
            {.series = gauge, .time = reading.time, .value = uint64_t(value)});
      }
    }
  }

  void go_on(Milliseconds length) {
    for (const Time end = now + length; now < end;) {
      keep(next());
      while (store->maintain()) {
      }
    }
  }

  SlowSummary expected(PortKey port, SlowSeries series, Period period) {
    SlowSummary sum;
    for (const SlowSample& each : twin[port]) {
      if (each.series == series && period.contains(each.time)) sum.add(SlowSummary::of(each));
    }
    return sum;
  }

  // Returns the period that the totals say they are of.
  Period check_totals(const std::string& file, SlowSeries series, Period period) {
    const test::SlowTotals totals = test::slow_totals(Reader(file), {watched, period, {series}});
    for (size_t i = 0; i < watched.size(); ++i) {
      REQUIRE((totals.at(i, 0) == expected(watched[i], series, totals.coverage.period)));
    }
    return totals.coverage.period;
  }

  Period random_period() {
    const auto pick = [&] {
      return kMidnight + Milliseconds(random() % (now - kMidnight).count());
    };
    const Time one = pick(), other = pick();
    return {std::min(one, other), std::max(one, other) + 1ms};
  }

  std::vector<PortKey> watched{ports.front(), ports.back(), {ports.front().node, 0}};
  std::map<PortKey, std::vector<SlowSample>> twin;
};

std::vector<std::vector<SqlValue>> rows_of(const std::string& path, const std::string& sql) {
  Reader reader(path);
  SqlResult result(reader.database(), sql);
  std::vector<std::vector<SqlValue>> rows;
  for (std::vector<SqlValue> row; result.next(row);) rows.push_back(row);
  return rows;
}

int64_t number_of(const std::string& path, const std::string& sql) {
  return std::get<int64_t>(rows_of(path, sql).at(0).at(0));
}

}  // namespace

TEST_CASE("a summary of slow samples tells zero from stuck and from unread") {
  const auto of = [](std::vector<SlowSample> samples) {
    SlowSummary sum;
    for (const SlowSample& each : samples) sum.add(SlowSummary::of(each));
    return sum;
  };
  const SlowSample zero{.series = RcvFecn, .duration = 5min};
  const SlowSample stuck{.series = RcvFecn, .saturated = true, .duration = 5min};
  const SlowSample huge{.series = RcvFecn, .duration = 1min, .value = UINT64_MAX};
  CHECK(of({}).empty());
  CHECK((of({zero}) == SlowSummary{.known = true, .covered = 5min}));
  CHECK(of({stuck}).stuck());
  CHECK((of({huge, stuck, huge}) ==
         SlowSummary{
             .sum = (__int128_t{1} << 65) - 2, .known = true, .saturated = true, .covered = 2min}));
  const auto heat = [](Milliseconds at, int64_t level) {
    return SlowSample{.series = kHeat, .time = kMidnight + at, .value = uint64_t(level)};
  };
  const SlowSummary day = of({heat(1h, 40), heat(3h, -7), heat(2h, 60)});
  CHECK(std::tuple(day.least, day.greatest, day.last, day.mean()) == std::tuple(-7, 60, -7, 31.0));
}

TEST_CASE("slow series agree with a naive twin through crashes, failed commits and clock steps") {
  const uint64_t seed = GENERATE(1, 2, 3);
  CAPTURE(seed);
  SlowHistory history(200, {.interval = 17min}, kKeepAll, seed);
  history.record(1);  // numbers the ports, so that the watched ones lie in two blocks
  auto& random = history.random;
  for (int sweep = 0; sweep < 260; ++sweep) {
    if (random() % 60 == 0) history.now += random() % 2 ? Milliseconds(days(3)) : -90min;
    history.now = std::max(history.now, kMidnight + 1h);
    const SweepRecord record = history.next();
    if (random() % 10 == 0) {
      CHECK_THROWS(history.store->commit(record, [](Database&) { throw Error("full"); }));
    }
    history.keep(record);
    if (random() % 3 != 0) history.store->maintain();
    if (random() % 40 == 0) history.reopen();
    if (sweep % 10 != 9) continue;
    const Period period = sweep % 20 == 9 ? history.random_period() : Period::everything();
    for (const SlowSeries series : kSeries) {
      CHECK(history.check_totals(history.path, series, period) == period);
    }
  }

  const SlowQuery query{history.watched, history.random_period(), kSeries};
  for (const Milliseconds step : std::vector<Milliseconds>{25min, 1h, 5h, days(1), days(2)}) {
    std::map<std::tuple<size_t, size_t, int64_t>, SlowSummary> steps, expected;
    history.reader().slow_parts(query, step, [&](size_t port, size_t column, Time time, auto part) {
      steps[{port, column, time.time_since_epoch() / step}].add(part);
    });
    for (size_t port = 0; port < query.ports.size(); ++port) {
      for (const SlowSample& each : history.twin[query.ports[port]]) {
        if (!query.period.contains(each.time)) continue;
        const size_t column = std::ranges::find(kSeries, each.series) - kSeries.begin();
        expected[{port, column, each.time.time_since_epoch() / step}].add(SlowSummary::of(each));
      }
    }
    CHECK((steps == expected));
  }

  std::map<PortKey, std::vector<SlowSample>> found;
  history.reader().slow_samples({history.watched, Period::everything(), kSeries},
                                [&](size_t port, size_t, const SlowSample& each) {
                                  found[query.ports[port]].push_back(each);
                                });
  for (auto& [port, samples] : history.twin)
    std::ranges::stable_sort(samples, {}, &SlowSample::time);
  CHECK((found == history.twin));
}

TEST_CASE("slow series outlive their samples, in a backup of any period too") {
  const Retention retention{
      .samples = 6h, .minutes = days(2), .hours = days(5), .min_free_bytes = 0};
  const Mode mode = GENERATE(Mode::Profile, Mode::Health);
  SlowHistory history(2, {.mode = mode, .interval = 30min}, retention);
  history.go_on(days(4) + 7h);
  const Period old{kMidnight + 3h + 10min, kMidnight + 29h + 10min};
  CHECK(history.check_totals(history.path, FecUncorrectableBlocks, old) ==
        Period{kMidnight + 3h, kMidnight + 30h});
  CHECK(history.check_totals(history.path, RcvFecn, old) == Period{kMidnight, kMidnight + days(2)});
  CHECK(history.check_totals(history.path, kHeat, old) == Period{kMidnight, kMidnight + days(2)});

  for (int i = 0; i < 6; ++i) {
    const SlowQuery query{history.watched, history.random_period(), kSeries};
    const std::string copy = history.folder.path(fmt::format("copy{}.db", i));
    backup(history.path, copy, query.period);
    CHECK((test::slow_totals(Reader(copy), query).columns ==
           test::slow_totals(history.reader(), query).columns));
  }

  history.go_on(days(4));
  const test::SlowTotals gone =
      test::slow_totals(history.reader(), {history.watched, old, kSeries});
  CHECK(std::ranges::all_of(gone.columns, &std::vector<SlowSummary>::empty));
}

TEST_CASE("a damaged rollup of a slow series is reported") {
  SlowHistory history(2, {.interval = 30min});
  history.go_on(days(1));
  history.store->database().run("UPDATE slow_rollups SET data = substr(data, 2)");
  history.go_on(2h);
  Reader reader = history.reader();
  const SlowQuery query{history.watched, {kMidnight, kMidnight + days(2)}, {RcvFecn}};
  CHECK(test::slow_totals(reader, query).coverage.damaged_chunks > 0);
  Reader checker = history.reader();
  checker.verify();
  CHECK(checker.damage().size() > 40);
}

TEST_CASE(
    "last readings outlast compaction, and are forgotten rather than taken from before damage") {
  History history;
  const PortKey port = history.ports[0];
  const auto read = [&](uint64_t value) {
    SweepRecord record = history.next_sweep();
    record.slow_readings = {{.subject = port,
                             .time = history.now,
                             .instant = Instant(1h),
                             .counters = std::vector<CounterValue>(40, {RcvFecn, false, value})}};
    history.commit(record);
    history.store->maintain();
  };
  for (uint64_t i = 1; i <= 100; ++i) read(i << 40);
  CHECK(history.store->last_reading(port, 0)->instant == Instant(1h));
  CHECK(history.store->database().integer("SELECT count(*) FROM slow_readings") < 60);
  history.reopen();
  CHECK(history.store->last_reading(port, 0)->counters[0].value == uint64_t{100} << 40);
  CHECK(history.store->last_reading(port, 0)->instant == Instant());

  read(UINT64_MAX);
  history.store->database().run(
      "UPDATE slow_readings SET data = x'0102030405' WHERE id = (SELECT max(id) FROM "
      "slow_readings)");
  history.reopen();
  CHECK_FALSE(history.store->last_reading(port, 0));
}

TEST_CASE("properties are a history of changes, in which a serial can be followed") {
  History history(2, {.interval = 1h});
  constexpr Property kSerial = Property::ModuleSerial;
  const PortKey first = history.ports[0], second = history.ports[2];
  const auto read = [&](PropertyContent in_first, PropertyContent in_second) {
    SweepRecord record = history.next_sweep();
    record.slow_readings = {
        {.subject = first, .time = history.now, .properties = {{kSerial, in_first}}},
        {.subject = second, .time = history.now, .properties = {{kSerial, in_second}}}};
    CHECK_THROWS(history.store->commit(record, [](Database&) { throw Error("full"); }));
    history.commit(record);
  };
  read("007", 7.0);
  read("007", 7.0);
  history.reopen();
  read({}, "007");
  history.now -= 3h;  // the clock is set back
  read("B", "007");

  Reader reader = history.reader();
  const PropertySpan moved{second, kSerial, "007", kMidnight + 3h};
  CHECK((reader.properties(kSerial) ==
         std::vector<PropertySpan>{{first, kSerial, "B", kMidnight + 3h}, moved}));
  CHECK(
      (reader.properties(kSerial, {.period = Period::everything(), .value = "007"}) ==
       std::vector<PropertySpan>{{first, kSerial, "007", kMidnight + 1h, kMidnight + 3h}, moved}));
  CHECK((reader.properties(kSerial, {Period{kMidnight, kMidnight + 2h}, {second}}) ==
         std::vector<PropertySpan>{{second, kSerial, 7.0, kMidnight + 1h, kMidnight + 3h}}));
  CHECK(reader.properties(Property::Firmware).empty());
}

TEST_CASE("SQL shows slow series, and their growth as the table details") {
  SlowHistory history(2, {.interval = 20min});
  history.go_on(days(1) + 3h);
  int64_t samples = 0, growth = 0, in_buckets = 0;
  const int64_t bucket = (kMidnight + 5h).time_since_epoch() / 5min;
  for (const auto& [port, its_samples] : history.twin) {
    for (const SlowSample& each : its_samples) {
      ++samples;
      if (each.series.is_gauge() || each.quiet()) continue;
      ++growth;
      const int64_t own = each.time.time_since_epoch() / 5min;
      in_buckets += each.series == RcvFecn && own >= bucket && own < bucket + 96;
    }
  }
  const std::string& path = history.path;
  CHECK(number_of(path, "SELECT count(*) FROM slow_samples") == samples);
  CHECK(number_of(path, "SELECT count(*) FROM details") == growth);
  CHECK(number_of(path, "SELECT count(*) FROM details WHERE port_id = 0 OR counter >= 0") ==
        growth);
  CHECK(number_of(path, fmt::format("SELECT count(*) FROM details WHERE counter = 34 AND "
                                    "bucket >= {0} AND bucket < {0} + 96",
                                    bucket)) == in_buckets);
  const SlowSummary day =
      history.expected(history.watched[2], kHeat, {kMidnight, kMidnight + days(1)});
  CHECK((rows_of(path,
                 "SELECT value, least, greatest, last FROM slow_sums_1d WHERE name = 'leaf0:0' AND "
                 "series = 'module_temperature' ORDER BY time")
             .at(0) == std::vector<SqlValue>{day.mean() / 100, day.least / 100.0,
                                             day.greatest / 100.0, day.last / 100.0}));
}

TEST_CASE("the details of a file of format 1 are whole before, during and after its migration") {
  History history;
  history.path = history.folder.path("old.db");
  std::filesystem::copy_file("tests/storage/format_1.db", history.path);
  Database(history.path, Access::Write)
      .run(
          "WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999) INSERT INTO details "
          "SELECT ?1 - i * 60000, 1, 33, 60000, i + 1, 0, 0, (?1 - i * 60000) / 300000 FROM n",
          kMidnight);
  BlobWriter blob;
  for (const uint64_t number : {1234, 1, 70, 80}) blob.number(number);
  Database(history.path, Access::Write)
      .run("INSERT INTO detail_readings VALUES (?, ?)", 1 << 16 | 0x1F, blob.finish());
  const auto check = [&] {
    const test::SlowTotals totals = test::slow_totals(
        history.reader(), {history.ports, Period::everything(), {FecUncorrectableBlocks}});
    CHECK((totals.at(1, 0) == SlowSummary{.sum = 500'500, .known = true, .covered = 1000min}));
    CHECK(totals.at(0, 0).empty());
    CHECK(number_of(history.path, "SELECT sum(delta) FROM details") == 500'500);
  };
  check();
  history.reopen();
  check();
  CHECK((history.store->last_reading(history.ports[1], 0x1F)->counters ==
         std::vector<CounterValue>{{FecCorrectedBlocks, false, 70},
                                   {FecUncorrectableBlocks, false, 80}}));
  while (history.store->maintain()) check();
  check();
  CHECK(history.store->database().integer("SELECT count(*) FROM old_details") == 0);
}

TEST_CASE("the bytes of slow series are as documented") {
  const Time start{Milliseconds(1000)};
  const std::vector<SlowRow> rows{{2, {RcvFecn, false, false, start, 10ms, 50}},
                                  {2, {RcvFecn, false, false, start + 20ms, 20ms, 101}},
                                  {3, {RcvFecn, false, true, start + 1ms, 20ms, 0}}};
  const Bytes blob = encode_slow_samples(rows);
  CHECK(Bytes(blob.begin(), blob.end() - 4) == Bytes{1,    34,   3, 0, 3, 4,  0,   2, 0,    4, 0,
                                                     0,    0,    4, 0, 4, 20, 20,  0, 0,    0, 4,
                                                     0xd0, 0x0f, 0, 2, 0, 4,  100, 2, 0xc9, 1});
  const Bytes counter = encode_slow_rollup(
      RcvFecn, std::vector<SlowRollupRow>{{2, {.sum = 9, .known = true, .covered = 30ms}}});
  CHECK(Bytes(counter.begin(), counter.end() - 4) ==
        Bytes{1, 1, 0, 1, 4, 0, 1, 8, 0, 1, 60, 0, 1, 18, 0, 1, 0});
  const SlowSummary levels{
      .sum = 1, .readings = 2, .least = -3, .greatest = 4, .last = 4, .last_time = start};
  const Bytes gauge = encode_slow_rollup(kHeat, std::vector<SlowRollupRow>{{2, levels}});
  CHECK(Bytes(gauge.begin(), gauge.end() - 4) ==
        Bytes{1, 1, 0, 1, 4, 1, 0, 2, 0xd0, 0x0f, 0, 1, 5, 0, 1, 14, 4, 4});
}

}  // namespace perfmgr::test
