#include "storage/codec/series.h"

namespace perfmgr::storage {

Flags Flags::of(const Sample& sample) {
  return {true, sample.known.bits() | (sample.gap ? kGapBit : 0),
          pack(sample.cleared, sample.saturated)};
}

void Flags::copy_to(Sample& sample) const {
  sample.known = low_set(known_and_gap);
  sample.gap = known_and_gap & kGapBit;
  sample.cleared = low_set(cleared_and_saturated);
  sample.saturated = high_set(cleared_and_saturated);
}

void Series::clear(size_t rows) {
  runs.assign(1, {rows, {}});
  times = durations = kNoValues;
  nonzero = {};
}

void Series::for_each_sample(PortKey port, Period period, CounterSet counters,
                             const std::function<void(const Sample&)>& visit) const {
  Sample sample{.port = port};
  for_each_run([&](size_t begin, size_t end, const Flags& flags) {
    flags.copy_to(sample);
    for (size_t row = begin; row < end; ++row) {
      sample.time = time(row);
      if (!period.contains(sample.time)) continue;
      sample.duration = Milliseconds(int64_t(durations[row]));
      for (const Counter counter : nonzero& counters) {
        sample.deltas[counter] = deltas[index(counter)][row];
      }
      visit(sample);
    }
  });
}

}  // namespace perfmgr::storage
