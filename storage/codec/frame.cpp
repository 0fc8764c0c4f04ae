#include "storage/codec/frame.h"

#include <algorithm>

namespace perfmgr::storage {

Bytes encode_frame(std::span<const Sample* const> samples) {
  std::array<SheetColumn, column::kTime + 1> columns{};
  SlotSet slots;
  for (size_t slot = 0; slot < samples.size(); ++slot) {
    const Sample* sample = samples[slot];
    if (!sample) continue;
    slots.set(slot);
    for (size_t i = 0; i < kSweptCount; ++i) columns[i][slot] = sample->deltas.values[i];
    const Flags flags = Flags::of(*sample);
    columns[column::kKnownAndGap][slot] = flags.known_and_gap;
    columns[column::kClearedAndSaturated][slot] = flags.cleared_and_saturated;
    columns[column::kDuration][slot] = sample->duration.count();
    columns[column::kTime][slot] = sample->time.time_since_epoch().count();
  }
  return encode_sheet(slots, columns);
}

void read_sample(SheetReader& frame, size_t slot, Sample& sample) {
  const auto value = [&](size_t number) { return frame.column(number)[slot]; };
  for (size_t i = 0; i < kSweptCount; ++i) sample.deltas.values[i] = value(i);
  Flags{true, value(column::kKnownAndGap), value(column::kClearedAndSaturated)}.copy_to(sample);
  sample.duration = Milliseconds(int64_t(value(column::kDuration)));
  sample.time = Time(Milliseconds(int64_t(value(column::kTime))));
}

void FrameStack::clear() {
  rows_ = 0;
  slots_.reset();
  nonzero_ = {};
  for (auto& column : columns_) column.clear();
}

void FrameStack::add(ByteView blob) {
  if (rows_ == kMaxRows) throw DamagedBlob("its segment has too many frames");
  SheetReader& sheet = rows_ < sheets_.size() ? sheets_[rows_] : sheets_.emplace_back();
  sheet.open(blob);
  if (sheet.slots().none()) throw DamagedBlob("it has no samples");
  always_ = rows_++ == 0 ? sheet.slots() : always_ & sheet.slots();
  slots_ |= sheet.slots();
  for (const Counter counter : kSweptCounters - nonzero_) {
    if (!sheet.is_zero(index(counter))) nonzero_.add(counter);
  }
}

uint64_t FrameStack::any_value(size_t row, size_t column) {
  size_t slot = 0;
  while (!sheets_[row].slots()[slot]) ++slot;
  return sheets_[row].column(column)[slot];
}

void FrameStack::gather(size_t column, size_t slot, Values& values) {
  auto& rows = columns_[column];
  while (rows.size() < rows_) rows.push_back(&sheets_[rows.size()].column(column));
  std::ranges::transform(rows, values.begin(), [slot](auto* row) { return (*row)[slot]; });
}

void FrameStack::read(size_t slot, CounterSet counters, Series& series) {
  if (!slots_[slot]) return series.clear(rows_);
  Values known, limits;
  gather(column::kKnownAndGap, slot, known);
  gather(column::kClearedAndSaturated, slot, limits);
  series.runs.clear();
  const bool always = always_[slot];
  for (size_t row = 0; row < rows_;) {
    const auto flags_at = [&](size_t at) {
      return Flags{always || sheets_[at].slots()[slot], known[at], limits[at]};
    };
    const Flags flags = flags_at(row);
    while (++row < rows_ && flags_at(row) == flags) {
    }
    series.runs.push_back({row, flags});
  }
  gather(column::kTime, slot, series.times);
  gather(column::kDuration, slot, series.durations);
  series.nonzero = {};
  for (const Counter counter : counters& nonzero_) {
    Values& values = series.deltas[index(counter)];
    gather(index(counter), slot, values);
    if (!std::equal(values.begin(), values.begin() + rows_, kNoValues.begin())) {
      series.nonzero.add(counter);
    }
  }
}

}  // namespace perfmgr::storage
