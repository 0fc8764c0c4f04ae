#include "storage/codec/link_codec.h"

#include <optional>

namespace perfmgr::storage {
namespace {

using enum Counter;

// After the errors. Each leans only on those before it, and those most asked for come first.
constexpr std::array kTrafficOrder{XmitPackets,         XmitBytes,          XmitWait,
                                   RcvPackets,          RcvBytes,           MulticastXmitPackets,
                                   MulticastRcvPackets, UnicastXmitPackets, UnicastRcvPackets};

constexpr ColumnContext kLevel{&kOnes};

void subtract(const Values& from, const Values& what, size_t rows, Values& into) {
  for (size_t row = 0; row < rows; ++row) into[row] = from[row] - what[row];
}

bool any(const Values& values, size_t rows) {
  return std::any_of(values.begin(), values.begin() + rows, [](uint64_t value) { return value; });
}

// The ways to code one counter of one end. A flag chooses, where there are two.
class Choices {
 public:
  Choices(const Link& link, size_t end, Counter counter, size_t rows) {
    const Series& own = link[end];
    const Series& far = link[end ^ 1];
    plain = {&own.durations};
    const auto follow = [&](Counter cause) {
      if (own.nonzero.has(cause)) plain = {&own[cause], &own[cause]};
    };
    // The ends are read a moment apart, so all their differences have that moment in common.
    const auto mirror = [&](Counter sent, const Series* receiver, const Series* sender) {
      reference = &far[sent];
      linked = {reference, reference};
      if (!receiver) return false;
      subtract((*receiver)[RcvPackets], (*sender)[XmitPackets], rows, scratch_);
      if (!any(scratch_, rows)) return false;
      linked->base = &scratch_;
      return true;
    };
    const auto remainder = [&](Counter all, Counter multicast) {
      subtract(own[all], own[multicast], rows, scratch_);
      reference = &scratch_;
      linked = plain;
    };
    switch (counter) {
      case XmitPackets:
        if (end == 1 && far.nonzero.has(counter)) linked = {&far[counter], &far[counter]};
        break;
      case XmitBytes:
        follow(XmitPackets);
        break;
      case XmitWait:
        follow(XmitBytes);
        break;
      case RcvPackets:
        mirror(XmitPackets, end == 1 ? &far : nullptr, &own);
        break;
      case RcvBytes:
        follow(RcvPackets);
        if (mirror(XmitBytes, &own, &far)) linked->scale = linked->base;
        break;
      case MulticastRcvPackets:
        mirror(MulticastXmitPackets, nullptr, nullptr);
        break;
      case UnicastXmitPackets:
        remainder(XmitPackets, MulticastXmitPackets);
        break;
      case UnicastRcvPackets:
        remainder(RcvPackets, MulticastRcvPackets);
        break;
      default:
        break;
    }
  }
  Choices(const Choices&) = delete;

  ColumnContext plain;
  std::optional<ColumnContext> linked;
  const Values* reference = &kNoValues;  // subtracted first, if `linked` is chosen

 private:
  Values scratch_;
};

// Whether coding the difference is so clearly better that the other way need not be tried.
bool much_smaller(const Values& difference, const Values& values, size_t rows) {
  uint64_t left = 0, whole = 0;
  for (size_t row = 0; row < rows; ++row) {
    left += magnitude(difference[row]);
    whole += values[row];
  }
  return left <= whole / 256;
}

// Whether the load starts or stops, which the other direction is likely to do too.
bool swings(const Values& values, size_t rows) {
  const auto [least, most] = std::ranges::minmax(std::span(values.data(), rows));
  return most / 4 > least + kSmallBase;
}

void encode_counter(const Link& link, size_t end, Counter counter, size_t rows, BitWriter& out) {
  const Choices choices(link, end, counter, rows);
  const Values& values = link[end][counter];
  if (!choices.linked) return ColumnEncoder(values, rows, choices.plain).write(out);
  if (counter == XmitPackets && !swings(values, rows)) {
    out.flag(false);
    return ColumnEncoder(values, rows, choices.plain).write(out);
  }
  Values difference;
  subtract(values, *choices.reference, rows, difference);
  const ColumnEncoder linked(difference, rows, *choices.linked);
  if (much_smaller(difference, values, rows)) {
    out.flag(true);
    return linked.write(out);
  }
  const ColumnEncoder plain(values, rows, choices.plain);
  (out.flag(linked.bits() < plain.bits()) ? linked : plain).write(out);
}

void decode_counter(BitReader& in, size_t end, Counter counter, size_t rows, Link& link) {
  const Choices choices(link, end, counter, rows);
  Values& values = link[end].deltas[index(counter)];
  const bool linked = choices.linked && in.flag();
  bool nonzero = decode_column(in, rows, linked ? *choices.linked : choices.plain, values);
  if (linked) {
    const Values& difference = nonzero ? values : kNoValues;
    const Values& reference = *choices.reference;
    for (size_t row = 0; row < rows; ++row) values[row] = difference[row] + reference[row];
    nonzero = any(values, rows);
  }
  if (nonzero) link[end].nonzero.add(counter);
}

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

// Times are coded against `expected`, which then takes them for the sake of the other end.
void encode_clock(const Series& series, const ChunkHeader& header, Values& expected,
                  BitWriter& out) {
  Values misses{};
  series.for_each_run([&](size_t begin, size_t end, const Flags&) {
    for (size_t row = begin; row < end; ++row) {
      misses[row] = series.times[row] - expected[row];
      expected[row] = series.times[row];
    }
  });
  ColumnEncoder(misses, header.rows, kLevel).write(out);
  expect_durations(series, header, [&](size_t row, uint64_t duration) {
    misses[row] = series.durations[row] - duration;
  });
  ColumnEncoder(misses, header.rows, kLevel).write(out);
}

void decode_clock(BitReader& in, const ChunkHeader& header, Values& expected, Series& series) {
  if (series.runs.size() > 1 || !series.runs[0].flags.present) {
    series.times = series.durations = kNoValues;
  }
  Values buffer;
  const auto read_misses = [&]() -> const Values& {
    return decode_column(in, header.rows, kLevel, buffer) ? buffer : kNoValues;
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

void encode_link(const Link& link, ChunkHeader& header, BitWriter& out) {
  Values expected = header.times;
  for (size_t end = 0; end < 2; ++end) {
    encode_runs(link[end], header, out);
    encode_clock(link[end], header, expected, out);
    if (!out.flag(!(link[end].nonzero & kErrorCounters).empty())) continue;
    for (const Counter counter : kErrorCounters)
      encode_counter(link, end, counter, header.rows, out);
  }
  for (const Counter counter : kTrafficOrder) {
    for (size_t end = 0; end < 2; ++end) encode_counter(link, end, counter, header.rows, out);
  }
}

void decode_link(BitReader in, const ChunkHeader& header, CounterSet counters, Link& link) {
  Values expected = header.times;
  for (size_t end = 0; end < 2; ++end) {
    link[end].nonzero = {};
    decode_runs(in, header, link[end]);
    decode_clock(in, header, expected, link[end]);
    if (!in.flag()) continue;
    for (const Counter counter : kErrorCounters)
      decode_counter(in, end, counter, header.rows, link);
  }
  CounterSet missing = counters - kErrorCounters;
  for (const Counter counter : kTrafficOrder) {
    if (missing.empty()) break;
    for (size_t end = 0; end < 2; ++end) decode_counter(in, end, counter, header.rows, link);
    missing = missing - CounterSet{counter};
  }
  in.check();
}

}  // namespace perfmgr::storage
