#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "fabric/slow_reading.h"

// The history of detail counters and gauges, which is kept and asked for in one way.
namespace perfmgr {

// A detail counter or a gauge.
class SlowSeries {
 public:
  static constexpr uint16_t kFirstGauge = 256;
  static constexpr uint16_t kEnd = 512;

  constexpr SlowSeries() = default;
  constexpr SlowSeries(Counter counter) : number_(uint8_t(counter)) {}
  constexpr SlowSeries(Gauge gauge) : number_(kFirstGauge + uint8_t(gauge)) {}
  static constexpr SlowSeries from_number(uint16_t number) {
    return number < kFirstGauge ? SlowSeries(Counter(number))
                                : SlowSeries(Gauge(number - kFirstGauge));
  }

  // As stored.
  constexpr uint16_t number() const { return number_; }
  constexpr bool is_gauge() const { return number_ >= kFirstGauge; }
  constexpr Counter counter() const { return Counter(number_); }
  constexpr Gauge gauge() const { return Gauge(number_ - kFirstGauge); }
  std::string_view name() const;
  // Whether it counts errors. A file from a later release may have series that this one lacks.
  bool counts_errors() const;

  auto operator<=>(const SlowSeries&) const = default;

 private:
  uint16_t number_ = 0;
};

// The detail counters, then the gauges.
std::vector<SlowSeries> all_slow_series();

// What a counter counted between two readings, as in DetailSample, or one reading of a gauge.
struct SlowSample {
  SlowSeries series;
  bool cleared = false;
  bool saturated = false;
  Time time;
  Milliseconds duration{};  // 0 for a gauge
  uint64_t value = 0;

  int32_t level() const { return int32_t(value); }  // of a gauge
  bool stuck() const { return saturated && !cleared && value == 0; }
  // Whether a counter is known to have counted nothing.
  bool quiet() const { return !series.is_gauge() && value == 0 && !cleared && !saturated; }
  bool operator==(const SlowSample&) const = default;
};

// Samples of one series added up, in any order.
struct SlowSummary {
  // Of a counter's deltas, or a gauge's readings. A year of a link's bits exceeds 64 bits.
  __int128_t sum = 0;
  // Whether the sum is of anything. If not, the series was stuck or was not read.
  bool known = false;

  // Of a counter. With either flag the sum is a lower bound.
  bool cleared = false;
  bool saturated = false;
  Milliseconds covered{};  // by the samples that were not stuck

  // Of a gauge.
  uint32_t readings = 0;
  int32_t least = 0;
  int32_t greatest = 0;
  int32_t last = 0;
  Time last_time;

  static SlowSummary of(const SlowSample& sample);
  void add(const SlowSummary& other);

  bool empty() const { return !known && !saturated; }
  bool stuck() const { return !known && saturated; }
  double mean() const { return double(sum) / readings; }
  bool operator==(const SlowSummary&) const = default;
};

}  // namespace perfmgr
