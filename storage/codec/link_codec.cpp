#include "storage/codec/link_codec.h"

#include <optional>

#include "storage/codec/traffic_codec.h"

namespace perfmgr::storage {
namespace {

constexpr ColumnContext kLevel{&kOnes};

void encode_runs(const Series& series, ChunkHeader& header, BitWriter& out) {
  for (const Series::Run& run : series.runs) {
    const size_t entry = std::ranges::find(header.flags, run.flags) - header.flags.begin();
    if (entry == header.flags.size()) header.flags.push_back(run.flags);
    out.gamma(entry);
    out.gamma(header.rows - run.end);
  }
}

void decode_runs(BitReader& in, const ChunkHeader& header, Series& series) {
  series.runs.clear();
  for (size_t begin = 0; begin < header.rows; begin = series.runs.back().end) {
    in.check();
    const uint64_t entry = in.gamma();
    const uint64_t rest = in.gamma();
    if (entry >= header.flags.size() || rest >= header.rows - begin) {
      throw DamagedBlob("a port's flags in it are out of range");
    }
    series.runs.push_back({header.rows - rest, header.flags[entry]});
  }
}

// A duration is coded against the time since the port's previous sample, or the header's for the
// first. Calls visit(row, that expectation).
template <typename Visit>
void expect_durations(const Series& series, const ChunkHeader& header, Visit visit) {
  std::optional<uint64_t> previous;
  series.for_each_run([&](size_t begin, size_t end, const Flags&) {
    const Values& times = series.times;
    visit(begin, previous ? times[begin] - *previous : header.duration);
    for (size_t row = begin + 1; row < end; ++row) visit(row, times[row] - times[row - 1]);
    previous = times[end - 1];
  });
}

// Times are coded against `expected`, which then takes them for the sake of the next port.
void encode_times(const Series& series, size_t rows, Values& expected, BitWriter& out) {
  Values misses{};
  series.for_each_run([&](size_t begin, size_t end, const Flags&) {
    for (size_t row = begin; row < end; ++row) {
      misses[row] = series.times[row] - expected[row];
      expected[row] = series.times[row];
    }
  });
  ColumnEncoder(misses, rows, kLevel).write(out);
}

void encode_durations(const Series& series, const ChunkHeader& header, BitWriter& out) {
  Values misses{};
  expect_durations(series, header, [&](size_t row, uint64_t duration) {
    misses[row] = series.durations[row] - duration;
  });
  ColumnEncoder(misses, header.rows, kLevel).write(out);
}

void decode_clock(ColumnReader& in, const ChunkHeader& header, Values& expected, Series& series) {
  if (series.runs.size() > 1 || !series.runs[0].flags.present) {
    series.times = series.durations = kNoValues;
  }
  Values buffer;
  const auto read_misses = [&]() -> const Values& {
    return in.column(header.rows, kLevel, buffer) ? buffer : kNoValues;
  };
  const Values& time_misses = read_misses();
  series.for_each_run([&](size_t begin, size_t end, const Flags&) {
    for (size_t row = begin; row < end; ++row)
      series.times[row] = expected[row] += time_misses[row];
  });
  const Values& duration_misses = read_misses();
  expect_durations(series, header, [&](size_t row, uint64_t duration) {
    series.durations[row] = duration + duration_misses[row];
  });
}

}  // namespace

void encode_link(const Link& link, ChunkHeader& header, Values& times, BitWriter& out) {
  for (const Series& series : link) {
    encode_runs(series, header, out);
    encode_times(series, header.rows, times, out);
    encode_durations(series, header, out);
    if (!out.flag(!(series.nonzero & kErrorCounters).empty())) continue;
    for (const Counter counter : kErrorCounters)
      ColumnEncoder(series[counter], header.rows, {&series.durations}).write(out);
  }
  encode_traffic(link, header.rows, out);
}

void decode_link(ByteView section, const ChunkHeader& header, Values& times, CounterSet counters,
                 Link& link) {
  ColumnReader in(section, header.version);
  for (Series& series : link) {
    series.nonzero = {};
    decode_runs(in, header, series);
    decode_clock(in, header, times, series);
    if (!in.flag()) continue;
    for (const Counter counter : kErrorCounters) {
      if (in.column(header.rows, {&series.durations}, series.deltas[index(counter)]))
        series.nonzero.add(counter);
    }
  }
  decode_traffic(in, header.rows, counters, link);
  in.check();
}

}  // namespace perfmgr::storage
