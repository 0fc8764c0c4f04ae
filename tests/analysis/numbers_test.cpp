#include <algorithm>
#include <random>

#include "perfmgr/analysis/statistics.h"
#include "perfmgr/analysis/steps.h"
#include "perfmgr/analysis/timing.h"
#include "tests/support/catch.h"

namespace perfmgr::analysis {

using namespace std::chrono_literals;

TEST_CASE("quantiles are within 0.4% of those of the sorted values") {
  std::mt19937 random(1);
  std::lognormal_distribution<float> draw(15, 4);
  Distribution distribution;
  CHECK(!known(distribution.quantile(0.5)));
  std::vector<float> values(10'000);
  for (float& value : values) distribution.add(value = draw(random));
  distribution.add(kUnknown);
  std::ranges::sort(values);
  for (const size_t rank : {100, 5000, 9900}) {
    CHECK(std::abs(distribution.quantile(double(rank) / 10'000) / values[rank - 1] - 1) < 0.004);
  }
  CHECK(distribution.quantile(0) == values.front());
  CHECK(distribution.quantile(1) == values.back());
}

TEST_CASE("a mean of millions of values keeps its precision") {
  Mean mean;
  for (int i = 0; i < 4'000'000; ++i) mean.add(0.03F, 60);
  CHECK(std::abs(mean.value() - 0.03) < 1e-6);
}

TEST_CASE("noise alone makes a clear dip in under 2% of runs") {
  std::mt19937 random(2);
  std::uniform_real_distribution<float> draw(0.2F, 1);
  int clear = 0;
  for (int run = 0; run < 1000; ++run) {
    std::vector<float> rates(60);
    for (float& rate : rates) rate = draw(random);
    clear += find_dip(rates, 20, 40)->clear();
  }
  CHECK(clear < 20);
}

TEST_CASE("a stretch that covers everything has no dip to find") {
  const std::vector<float> rates(10, 1);
  CHECK(!find_dip(rates, 0, 9));
  CHECK(find_dip(rates, 5, 9)->depth == 0);
}

TEST_CASE("steps are as fine as the size of the fabric and retention allow") {
  CHECK(choose_step(768, 768, 2h, {10s}) == 10s);
  CHECK(choose_step(768, 768, 1min, {100ms}) == 100ms);
  CHECK(choose_step(60'264, 60'264, 1h, {1s}) == 1min);
  CHECK(choose_step(60'264, 60'264, 10min, {1s}) == 1min);
  CHECK(choose_step(60'264, 2000, 10min, {1s}) == 10s);
  CHECK(choose_step(60'264, 60'264, 30min, {100ms}) == 30s);
  CHECK(choose_step(768, 768, 1h, {10s, 5min}) == 5min);
  for (const Milliseconds length : {1h, 24h, 24h * 30, 24h * 3650}) {
    CHECK(size_t(length / choose_step(60'264, 60'264, length, {1s})) <= most_frames(60'264));
  }
}

TEST_CASE("fine stretches replace the hot steps, and the whole stays covered") {
  const auto at = [](int hours) { return Time(hours * 1h); };
  const std::vector hot{at(0), at(4), at(5)};
  CHECK(interleave({at(0) + 10min, at(9)}, 1h, hot, 5min) ==
        std::vector<SteppedPeriod>{{{at(0) + 10min, at(1)}, 5min},
                                   {{at(1), at(4)}, 1h},
                                   {{at(4), at(6)}, 5min},
                                   {{at(6), at(9)}, 1h}});
}

}  // namespace perfmgr::analysis
