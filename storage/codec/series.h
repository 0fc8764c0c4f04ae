#pragma once

#include <functional>
#include <vector>

#include "fabric/sample.h"
#include "storage/codec/sheet.h"

namespace perfmgr::storage {

// The most frames that are sealed together.
inline constexpr size_t kMaxRows = 120;

using Values = std::array<uint64_t, kMaxRows>;
inline constexpr Values kNoValues{};

// As in the columns of a sheet.
struct Flags {
  bool present = false;
  uint64_t known_and_gap = 0;
  uint64_t cleared_and_saturated = 0;

  static Flags of(const Sample& sample);
  void copy_to(Sample& sample) const;
  bool operator==(const Flags&) const = default;
};

// One port's samples in one segment, by column. Every port of a block has the same rows; in one
// where it has no sample, all values are 0.
struct Series {
  struct Run {
    size_t end;
    Flags flags;
  };

  std::vector<Run> runs;  // of rows with equal flags
  Values times;
  Values durations;
  CounterSet nonzero;  // the other deltas are stale
  std::array<Values, kSweptCount> deltas;

  const Values& operator[](Counter counter) const {
    return nonzero.has(counter) ? deltas[index(counter)] : kNoValues;
  }
  Time time(size_t row) const { return Time(Milliseconds(int64_t(times[row]))); }

  // Makes it a port without samples.
  void clear(size_t rows);

  // Calls visit(begin, end, flags) for each run of rows that have samples.
  template <typename Visit>
  void for_each_run(Visit visit) const {
    size_t begin = 0;
    for (const Run& run : runs) {
      if (run.flags.present) visit(begin, run.end, run.flags);
      begin = run.end;
    }
  }

  void for_each_sample(PortKey port, Period period, CounterSet counters,
                       const std::function<void(const Sample&)>& visit) const;
};

// The ports at an even slot and the one after it.
using Link = std::array<Series, 2>;

using SeriesVisitor = std::function<void(size_t slot, const Series&)>;

}  // namespace perfmgr::storage
