#include <algorithm>

#include "tests/storage/history.h"
#include "tests/support/catch.h"

namespace perfmgr::test {
namespace {

// Plays random misfortunes on a store and its twin, and compares them.
class Trial {
 public:
  explicit Trial(uint64_t seed)
      : history_(seed % 4 == 0 ? 70 : 1 + seed % 3,
                 {.interval = kIntervals[seed % kIntervals.size()]},
                 {24h * 365, 24h * 365, 24h * 365, 24h * 365, 0, 0}, seed) {}

  void run() {
    for (int sweep = 0; sweep < 300; ++sweep) {
      disturb_run();
      SweepRecord record = history_.next_sweep();
      disturb(record);
      if (chance(40)) {
        const auto fail = [](storage::Database&) { throw Error("the disk is full"); };
        REQUIRE_THROWS_AS(history_.store->commit(record, fail), Error);
      } else {
        history_.commit(record);
      }
      if (!chance(3)) history_.store->maintain();
      if (chance(60)) compare();
    }
    compare();
  }

 private:
  static constexpr std::array<Milliseconds, 5> kIntervals{100ms, 1s, 10s, 7min, 1300ms};

  uint64_t below(uint64_t limit) { return history_.random() % limit; }
  bool chance(uint64_t one_in) { return below(one_in) == 0; }
  CounterSet any_counters() { return CounterSet::from_bits(uint32_t(history_.random())); }
  Time any_time() {
    const Milliseconds span = std::chrono::abs(history_.now - kMidnight) + 2h;
    const Time time = chance(2)
                          ? history_.now - Milliseconds(below(100 * history_.run.interval.count()))
                          : kMidnight - 1h + Milliseconds(below(span.count()));
    return chance(2) ? time : std::chrono::floor<std::chrono::minutes>(time);
  }

  void disturb_run() {
    if (chance(100)) history_.now += Milliseconds(below(3'600'000)) - 20min;
    if (!chance(50)) return;
    if (chance(2)) history_.store->close();
    if (chance(3)) history_.run.mode = chance(2) ? Mode::Health : Mode::Profile;
    if (chance(4)) history_.run.interval = kIntervals[below(kIntervals.size())];
    history_.reopen();
    REQUIRE(same_tallies(history_.store->ledger(), history_.ledger));
  }

  void disturb(SweepRecord& record) {
    const uint64_t loss = chance(10) ? 2 : 100;
    std::erase_if(record.baselines, [&](const Baseline&) { return chance(3); });
    std::erase_if(record.samples, [&](const Sample&) { return chance(loss); });
    for (Sample& sample : record.samples) {
      if (chance(20)) sample.deltas[Counter::SymbolErrors] = below(50);
      if (!chance(40)) continue;
      const CounterSet read = sample.known;
      sample.known = read & (any_counters() | any_counters());
      sample.cleared = sample.known & any_counters() & any_counters();
      sample.saturated = read & any_counters() & any_counters();
      sample.gap = chance(2);
      sample.duration += Milliseconds(below(3));
      sample.deltas = {};
      for (const Counter counter : sample.known)
        sample.deltas[counter] = history_.random() >> below(64);
      if (chance(4))
        record.baselines.push_back(
            {sample.port, sample.time, any_counters(), any_counters(), sample.deltas});
    }
    if (chance(30)) std::ranges::shuffle(record.samples, history_.random);
  }

  void compare() {
    storage::Reader reader = history_.reader();
    REQUIRE(same_tallies(reader.ledger(), history_.ledger));
    REQUIRE((history_.stored_samples(history_.everything()) == history_.samples));
    REQUIRE((reader.totals(history_.everything()).ports ==
             history_.expected_totals(history_.everything())));
    for (int i = 0; i < 4; ++i) {
      const auto [since, until] = std::minmax({any_time(), any_time()});
      storage::SampleQuery query{{{Guid{7}, 7}}, {since, until}, any_counters()};
      for (int n = 0; n < 4; ++n)
        query.ports.push_back(history_.ports[below(history_.ports.size())]);
      REQUIRE((reader.totals(query).ports == history_.expected_totals(query)));
      compare_samples(reader, query);
      compare_buckets(reader, query);
      compare_fabric(reader, query);
    }
    REQUIRE(reader.damage().empty());
  }

  void compare_samples(storage::Reader& reader, const storage::SampleQuery& query) {
    std::vector<Summary> totals(query.ports.size());
    reader.samples(query,
                   [&](size_t position, const Sample& sample) { totals[position].add(sample); });
    REQUIRE((totals == history_.expected_totals(query)));
  }

  void compare_buckets(storage::Reader& reader, const storage::SampleQuery& query) {
    const Milliseconds step =
        std::array<Milliseconds, 6>{700ms, 10s, 1min, 90s, 5min, 1h}[below(6)];
    std::vector<Summary> totals(query.ports.size());
    Time previous = query.period.since;
    bool right = true;
    reader.summaries(query, step, [&](Period bucket, std::span<const Summary> summaries) {
      const Time start = bucket.since - bucket.since.time_since_epoch() % step;
      right &= bucket.since >= previous &&
               bucket == Period{std::max(start, query.period.since),
                                std::min(start + step, query.period.until)} &&
               std::ranges::equal(summaries,
                                  history_.expected_totals({query.ports, bucket, query.counters}));
      previous = bucket.until;
      for (size_t i = 0; i < totals.size(); ++i) totals[i].add(summaries[i]);
    });
    REQUIRE(right);
    REQUIRE((totals == history_.expected_totals(query)));
  }

  void compare_fabric(storage::Reader& reader, const storage::SampleQuery& query) {
    const auto compare = [&](Period bucket, const storage::FabricSums& sums) {
      std::array<Summary, 2> expected;
      const auto totals = history_.expected_totals({history_.ports, bucket});
      for (size_t i = 0; i < totals.size(); ++i) expected[i % 2].add(totals[i]);
      for (size_t i = 0; i < 2; ++i) {
        const auto& found = sums[size_t(i == 0 ? NodeType::Switch : NodeType::Adapter)];
        Counts counts;
        std::ranges::transform(found.totals, counts.values.begin(),
                               [](auto total) { return uint64_t(total); });
        REQUIRE(counts == expected[i].sums);
        REQUIRE(std::tie(found.known, found.cleared, found.saturated, found.gap) ==
                std::tie(expected[i].known, expected[i].cleared, expected[i].saturated,
                         expected[i].gap));
      }
    };
    // What is neither summed nor said to be unsummed must have no samples.
    Period period = query.period;
    period.since = std::max(period.since, kMidnight - 48h);
    period.until = std::clamp(period.until, period.since, kMidnight + 240h);
    // Over a short period, steps that cut through the rows of sums.
    const Milliseconds step = period.length() < 1h ? Milliseconds(50s) : 10min;
    std::vector<Period> answered;
    const auto result = reader.fabric_sums(period, step, [&](Period bucket, const auto& sums) {
      compare(bucket, sums);
      answered.push_back(bucket);
    });
    answered.insert(answered.end(), result.unsummed.begin(), result.unsummed.end());
    Milliseconds left{};
    for (const Summary& port : history_.expected_totals({history_.ports, period}))
      left += port.covered;
    for (const Period part : answered) {
      for (const Summary& port : history_.expected_totals({history_.ports, part}))
        left -= port.covered;
    }
    REQUIRE(left == 0ms);
  }

  History history_;
};

}  // namespace

TEST_CASE("the store agrees with a naive model through crashes, failed commits and clock steps") {
  // Catch2's --rng-seed tries others.
  const uint64_t first = Catch::rngSeed() * uint64_t{1000};
  for (uint64_t seed = first + 1; seed <= first + 15; ++seed) {
    INFO("seed " << seed);
    Trial(seed).run();
  }
}

TEST_CASE("a fabric large enough to be decoded on several threads adds up exactly") {
  History history(1100);
  history.record(75);
  const storage::SampleQuery ragged{history.ports, {kMidnight + 7s, history.now - 3s}};
  auto reader = history.reader();
  CHECK((reader.totals(ragged).ports == history.expected_totals(ragged)));
  int calls = 0;
  reader.set_interrupt([&] {
    if (++calls == 10) throw Error("too slow");
  });
  CHECK_THROWS_WITH(reader.totals(ragged), "too slow");
  CHECK(calls == 10);
}

}  // namespace perfmgr::test
