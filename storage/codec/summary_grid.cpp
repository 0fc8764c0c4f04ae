#include "storage/codec/summary_grid.h"

#include <algorithm>
#include <numeric>

namespace perfmgr::storage {
namespace {

// Peaks are the bits of floats, which for positive ones are in the same order as their values.
void merge(size_t number, const uint64_t* from, std::span<const Target> targets, uint64_t* into) {
  if (number >= column::kFirstPeak) {
    for (const auto [slot, cell] : targets) into[cell] = std::max(into[cell], from[slot]);
  } else if (number < kSweptCount || number == column::kDuration) {
    for (const auto [slot, cell] : targets) into[cell] += from[slot];
  } else {
    for (const auto [slot, cell] : targets) into[cell] |= from[slot];
  }
}

uint64_t sum(const Values& values, size_t begin, size_t end) {
  return std::reduce(values.begin() + begin, values.begin() + end, uint64_t{0});
}

// To the last bit as Summary::add finds it.
double rate(uint64_t delta, uint64_t duration) {
  return double(delta) * (1 / seconds_in(Milliseconds(int64_t(duration))));
}

uint64_t bits_of(double rate) { return std::bit_cast<uint32_t>(float(rate)); }

uint64_t peak(const Values& deltas, const Values& durations, size_t begin, size_t end) {
  // Durations mostly repeat, so the largest delta of each run of them is divided, and no other.
  double highest = 0;
  for (size_t row = begin; row < end;) {
    const uint64_t duration = durations[row];
    uint64_t largest = 0;
    for (; row < end && durations[row] == duration; ++row) largest = std::max(largest, deltas[row]);
    highest = std::max(highest, rate(largest, duration));
  }
  return bits_of(highest);
}

}  // namespace

SummaryGrid::SummaryGrid(CounterSet counters, size_t cells)
    : counters_(counters),
      fields_{column::kKnownAndGap, column::kClearedAndSaturated, column::kDuration,
              column::kUnknown} {
  for (const Counter counter : counters) fields_.push_back(index(counter));
  for (size_t i = 0; i < kPeakCounters.size(); ++i) {
    if (counters.has(kPeakCounters[i])) fields_.push_back(column::kFirstPeak + i);
  }
  reset(cells);
}

void SummaryGrid::reset(size_t cells) {
  values_.assign(cells * fields_.size(), 0);
  for (size_t i = 0; i < fields_.size(); ++i) starts_[fields_[i]] = i * cells;
}

void SummaryGrid::add(size_t cell, const Series& series, size_t begin, size_t end,
                      const Flags& flags) {
  field(column::kKnownAndGap)[cell] |= flags.known_and_gap;
  field(column::kClearedAndSaturated)[cell] |= flags.cleared_and_saturated;
  field(column::kUnknown)[cell] |= (kSweptCounters - low_set(flags.known_and_gap)).bits();
  field(column::kDuration)[cell] += sum(series.durations, begin, end);
  const CounterSet counted = counters_ & series.nonzero;
  for (const Counter counter : counted) {
    field(index(counter))[cell] += sum(series[counter], begin, end);
  }
  for (size_t i = 0; i < kPeakCounters.size(); ++i) {
    if (!counted.has(kPeakCounters[i])) continue;
    uint64_t& highest = field(column::kFirstPeak + i)[cell];
    highest = std::max(highest, peak(series[kPeakCounters[i]], series.durations, begin, end));
  }
}

void SummaryGrid::add(SheetReader& rollup, std::span<const Target> targets, size_t offset) {
  for (const size_t number : fields_) {
    if (rollup.is_zero(number)) continue;
    merge(number, rollup.column(number).data(), targets, field(number) + offset);
  }
}

void SummaryGrid::add_frame(SheetReader& frame, std::span<const Target> targets, size_t offset) {
  SheetColumn derived{};
  for (const size_t number : fields_) {
    const uint64_t* values = derived.data();
    if (number == column::kUnknown) {
      const SheetColumn& known = frame.column(column::kKnownAndGap);
      for (const auto [slot, cell] : targets) {
        derived[slot] = frame.slots()[slot] ? (kSweptCounters - low_set(known[slot])).bits() : 0;
      }
    } else if (number >= column::kFirstPeak) {
      const SheetColumn& deltas = frame.column(index(kPeakCounters[number - column::kFirstPeak]));
      const SheetColumn& durations = frame.column(column::kDuration);
      for (const auto [slot, cell] : targets) {
        derived[slot] = bits_of(rate(deltas[slot], std::max<uint64_t>(durations[slot], 1)));
      }
    } else if (frame.is_zero(number)) {
      continue;
    } else {
      values = frame.column(number).data();
    }
    merge(number, values, targets, field(number) + offset);
  }
}

void SummaryGrid::add(const SummaryGrid& other, std::span<const Target> targets) {
  for (const size_t number : fields_) merge(number, other.field(number), targets, field(number));
}

void SummaryGrid::mark_incomplete(size_t cell) {
  field(column::kUnknown)[cell] = kSweptCounters.bits();
}

bool SummaryGrid::empty(size_t cell) const {
  return (field(column::kKnownAndGap)[cell] | field(column::kUnknown)[cell]) == 0;
}

void SummaryGrid::copy_to(size_t first_cell, std::span<const uint32_t> positions,
                          std::span<Summary> summaries) const {
  size_t cell = first_cell;
  for (const uint32_t position : positions) {
    Summary& summary = summaries[position];
    const auto value = [&](size_t number) { return field(number)[cell]; };
    summary.covered = Milliseconds(int64_t(value(column::kDuration)));
    summary.known = low_set(value(column::kKnownAndGap));
    summary.gap = value(column::kKnownAndGap) & kGapBit;
    summary.unknown = low_set(value(column::kUnknown));
    summary.cleared = low_set(value(column::kClearedAndSaturated));
    summary.saturated = high_set(value(column::kClearedAndSaturated));
    for (const Counter counter : counters_) summary.sums[counter] = value(index(counter));
    for (size_t i = 0; i < kPeakCounters.size(); ++i) {
      if (!counters_.has(kPeakCounters[i])) continue;
      summary.peaks[i] = std::bit_cast<float>(uint32_t(value(column::kFirstPeak + i)));
    }
    ++cell;
  }
}

Bytes SummaryGrid::encode() const {
  std::array<SheetColumn, kColumns> columns;
  for (const size_t number : fields_)
    std::copy_n(field(number), kBlockPorts, columns[number].data());
  SlotSet slots;
  for (size_t slot = 0; slot < kBlockPorts; ++slot) slots[slot] = !empty(slot);
  return encode_sheet(slots, columns, Packing::Tight);
}

std::span<const Target> same_slots() {
  static constexpr auto kTargets = [] {
    std::array<Target, kBlockPorts> targets{};
    for (uint32_t slot = 0; slot < kBlockPorts; ++slot) targets[slot] = {slot, slot};
    return targets;
  }();
  return kTargets;
}

}  // namespace perfmgr::storage
