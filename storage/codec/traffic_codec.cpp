#include "storage/codec/traffic_codec.h"

#include <numeric>
#include <optional>

namespace perfmgr::storage {
namespace {

using enum Counter;

// Those most asked for come first.
constexpr std::array kOrder{XmitPackets,         XmitBytes,          XmitWait,
                            RcvPackets,          RcvBytes,           MulticastXmitPackets,
                            MulticastRcvPackets, UnicastXmitPackets, UnicastRcvPackets};

void subtract(const Values& from, const Values& what, size_t rows, Values& into) {
  for (size_t row = 0; row < rows; ++row) into[row] = from[row] - what[row];
}

bool any(const Values& values, size_t rows) {
  return std::memcmp(values.data(), kNoValues.data(), rows * sizeof(uint64_t)) != 0;
}

uint64_t total_magnitude(const Values& values, size_t rows) {
  uint64_t sum = 0;
  for (size_t row = 0; row < rows; ++row) sum += magnitude(values[row]);
  return sum;
}

// The ends of a link are read a moment apart, so what one has received is ahead of or behind what
// the other has sent. That lead starts afresh at each reading, whereas a sample has two of them.
struct Lead {
  bool coded = false;
  Values packets;
  Values scale;  // of what is predicted from it

  void set(const Values& values, size_t rows) {
    coded = true;
    packets = values;
    int logs = 0;
    for (size_t row = 0; row < rows; ++row) logs += quarter_log2(values[row]);
    const uint64_t usual = uint64_t{1} << std::min<size_t>(logs / rows / 4 + 1, 62);
    for (size_t row = 0; row < rows; ++row) scale[row] = magnitude(values[row]) + usual;
  }
};

// The ways to code one counter of one end.
class Choices {
 public:
  Choices(const Link& link, size_t end, Counter counter, size_t rows)
      : own_(link[end]), far_(link[end ^ 1]), end_(end), counter_(counter), rows_(rows) {
    plain = {&own_.durations};
    const auto follow = [&](Counter cause) {
      if (own_.nonzero.has(cause)) plain = {&own_[cause], &own_[cause]};
    };
    const auto remainder = [&](Counter all, Counter multicast) {
      subtract(own_[all], own_[multicast], rows, scratch_);
      reference = &scratch_;
    };
    if (counter == XmitPackets && end == 1 && far_.nonzero.has(counter)) reference = &kNoValues;
    if (counter == XmitBytes) follow(XmitPackets);
    if (counter == XmitWait) follow(XmitBytes);
    if (counter == RcvBytes) follow(RcvPackets);
    if (counter == RcvPackets) reference = &far_[XmitPackets];
    if (counter == RcvBytes) reference = &far_[XmitBytes];
    if (counter == MulticastRcvPackets) reference = &far_[MulticastXmitPackets];
    if (counter == UnicastXmitPackets) remainder(XmitPackets, MulticastXmitPackets);
    if (counter == UnicastRcvPackets) remainder(RcvPackets, MulticastRcvPackets);
  }
  Choices(const Choices&) = delete;

  ColumnContext plain;
  const Values* reference = nullptr;  // subtracted in the other ways, if there are any

  ColumnContext linked() {
    if (counter_ == XmitPackets) return {&far_[counter_], &far_[counter_]};
    if (reference == &scratch_) return plain;
    // All differences between the ends have the moment between their readings in common.
    if (counter_ == RcvPackets && end_ == 1 && find_surplus(far_, own_))
      return {&scratch_, reference};
    if (counter_ == RcvBytes && find_surplus(own_, far_)) return {&scratch_, &scratch_};
    return {reference, reference};
  }

  bool can_lead() const { return counter_ == RcvPackets || counter_ == RcvBytes; }

  // Fills in the lead that the earlier ones suggest: bytes come in packets of the usual size, and
  // the other direction was read in the opposite order.
  ColumnContext expect_lead(const std::array<Lead, 2>& leads, Values& expected) const {
    const bool bytes = counter_ == RcvBytes;
    const Lead& known = leads[bytes ? end_ : end_ ^ 1];
    if (!known.coded) {
      std::fill_n(expected.begin(), rows_, 0);
      return {nullptr, reference};
    }
    const Values& packets = (bytes ? far_ : own_)[XmitPackets];
    for (size_t row = 0; row < rows_; ++row) {
      const double lead = double(int64_t(known.packets[row])) * double(int64_t((*reference)[row])) /
                          double(std::max<int64_t>(int64_t(packets[row]), 1));
      const uint64_t whole = std::abs(lead) < 0x1p62 ? int64_t(lead + std::copysign(0.5, lead)) : 0;
      expected[row] = bytes ? whole : -whole;
    }
    return {nullptr, &known.scale};
  }

 private:
  bool find_surplus(const Series& receiver, const Series& sender) {
    subtract(receiver[RcvPackets], sender[XmitPackets], rows_, scratch_);
    return any(scratch_, rows_);
  }

  const Series& own_;
  const Series& far_;
  size_t end_;
  Counter counter_;
  size_t rows_;
  Values scratch_;
};

// Some rows of a link.
struct Part {
  Part() = default;
  explicit Part(size_t count) : rows(count) {}

  size_t rows = 0;
  std::array<Lead, 2> leads;
};

// Returns false, having written nothing, if the differences add up rather than cancel out.
bool encode_lead(const Choices& choices, const Values& difference, Part& part, Lead* keep,
                 BitWriter& out) {
  const size_t rows = part.rows;
  Values lead, misses;
  const ColumnContext context = choices.expect_lead(part.leads, misses);
  std::partial_sum(difference.begin(), difference.begin() + rows, lead.begin());
  subtract(lead, misses, rows, misses);
  const uint64_t start = -uint64_t(typical(rows, [&](size_t row) { return int64_t(misses[row]); }));
  for (size_t row = 0; row < rows; ++row) {
    lead[row] += start;
    misses[row] += start;
  }
  if (total_magnitude(misses, rows) / 2 > total_magnitude(difference, rows)) return false;
  out.flag(true);
  out.flag(true);
  if (out.flag(start != 0)) out.sized(zigzag(start));
  ColumnEncoder(misses, rows, context).write(out);
  if (keep) keep->set(lead, rows);
  return true;
}

void encode_counter(const Link& link, size_t end, Counter counter, Part& part, BitWriter& out) {
  const size_t rows = part.rows;
  Choices choices(link, end, counter, rows);
  const Values& values = link[end][counter];
  const auto write_plain = [&] { ColumnEncoder(values, rows, choices.plain).write(out); };
  const auto write_linked = [&](const ColumnEncoder& column) {
    out.flag(true);
    if (choices.can_lead()) out.flag(false);
    column.write(out);
  };
  if (!choices.reference) return write_plain();
  // The two directions have something in common only when they carry a load.
  const bool unrelated = counter == XmitPackets ? total_magnitude(values, rows) < kSmallBase * rows
                                                : choices.reference == &kNoValues;
  if (unrelated || &values == &kNoValues) {
    out.flag(false);
    return write_plain();
  }
  if (std::equal(values.begin(), values.begin() + rows, choices.reference->begin()))
    return write_linked(ColumnEncoder(kNoValues, 0, {}));

  Values difference;
  subtract(values, *choices.reference, rows, difference);
  // Then the plain way need not be tried.
  const bool close = total_magnitude(difference, rows) <= total_magnitude(values, rows) / 32;
  if (close && choices.can_lead() &&
      encode_lead(choices, difference, part, counter == RcvPackets ? &part.leads[end] : nullptr,
                  out))
    return;
  const ColumnEncoder linked(difference, rows, choices.linked());
  if (close) return write_linked(linked);
  const ColumnEncoder plain(values, rows, choices.plain);
  if (linked.bits() < plain.bits()) return write_linked(linked);
  out.flag(false);
  plain.write(out);
}

// Gives the differences from the reference.
void decode_lead(ColumnReader& in, const Choices& choices, Part& part, Lead* keep, Values& values) {
  const size_t rows = part.rows;
  const uint64_t start = in.flag() ? unzigzag(in.sized()) : 0;
  Values lead;
  if (in.column(rows, choices.expect_lead(part.leads, lead), values)) {
    for (size_t row = 0; row < rows; ++row) lead[row] += values[row];
  }
  if (keep) keep->set(lead, rows);
  std::adjacent_difference(lead.begin(), lead.begin() + rows, values.begin());
  values[0] -= start;
}

void decode_counter(ColumnReader& in, size_t end, Counter counter, Part& part, Link& link) {
  const size_t rows = part.rows;
  Choices choices(link, end, counter, rows);
  Values& values = link[end].deltas[index(counter)];
  if (!choices.reference || !in.flag()) {
    if (in.column(rows, choices.plain, values)) link[end].nonzero.add(counter);
    return;
  }
  const Values* difference = &values;
  if (choices.can_lead() && in.new_flag()) {
    decode_lead(in, choices, part, counter == RcvPackets ? &part.leads[end] : nullptr, values);
  } else if (!in.column(rows, choices.linked(), values)) {
    difference = &kNoValues;
  }
  const Values& reference = *choices.reference;
  for (size_t row = 0; row < rows; ++row) values[row] = (*difference)[row] + reference[row];
  if (any(values, rows)) link[end].nonzero.add(counter);
}

// A link that is now quiet and now busy is coded as two, since little is alike in them.
class Split {
 public:
  // Takes the rows in runs, which are quiet and busy by turns.
  void add_run(size_t length) {
    const size_t side = runs_++ % 2;
    for (size_t i = 0; i < length; ++i) rows_[side][parts[side].rows++] = uint8_t(next_++);
  }

  void gather(const Link& whole, CounterSet counters) {
    for (size_t side = 0; side < 2; ++side) {
      const auto copy = [&](const Values& from, Values& to) {
        uint64_t all = 0;
        for (size_t row = 0; row < parts[side].rows; ++row) all |= to[row] = from[rows_[side][row]];
        return all != 0;
      };
      for (size_t end = 0; end < 2; ++end) {
        Series& series = links[side][end];
        copy(whole[end].durations, series.durations);
        for (const Counter counter : whole[end].nonzero& counters) {
          if (copy(whole[end][counter], series.deltas[index(counter)])) series.nonzero.add(counter);
        }
      }
    }
  }

  void scatter(Link& whole) const {
    for (size_t end = 0; end < 2; ++end) {
      for (const Counter counter : links[0][end].nonzero | links[1][end].nonzero) {
        whole[end].nonzero.add(counter);
        Values& to = whole[end].deltas[index(counter)];
        for (size_t side = 0; side < 2; ++side) {
          const Values& from = links[side][end][counter];
          for (size_t row = 0; row < parts[side].rows; ++row) to[rows_[side][row]] = from[row];
        }
      }
    }
  }

  std::array<Part, 2> parts;
  std::array<Link, 2> links;

 private:
  std::array<std::array<uint8_t, kMaxRows>, 2> rows_;
  size_t runs_ = 0;
  size_t next_ = 0;
};

// The lengths of the runs, of which the first is quiet and may be empty. None if it would not pay.
std::vector<size_t> find_runs(const Link& link, size_t rows) {
  const auto packets = [&](size_t end) -> const Values& {
    return link[end].nonzero.has(XmitPackets) ? link[end][XmitPackets] : link[end ^ 1][RcvPackets];
  };
  Values load;
  std::transform(packets(0).begin(), packets(0).begin() + rows, packets(1).begin(), load.begin(),
                 std::plus());
  const auto [least, most] = std::ranges::minmax(std::span(load.data(), rows));
  const double floor = double(least) + 2;
  if (double(most) < floor * 4) return {};
  const auto limit = uint64_t(std::min(std::sqrt(floor * double(most)), floor * 8));
  std::vector<size_t> runs(1);
  size_t busy = 0;
  for (size_t row = 0; row < rows; ++row) {
    if ((load[row] > limit) != (runs.size() % 2 == 0)) runs.push_back(0);
    ++runs.back();
    busy += load[row] > limit;
  }
  if (std::min(busy, rows - busy) < 2) return {};
  return runs;
}

template <typename Code>
void for_each_column(CounterSet counters, size_t sides, Code code) {
  CounterSet missing = counters - kErrorCounters;
  for (const Counter counter : kOrder) {
    if (missing.empty()) break;
    for (size_t side = 0; side < sides; ++side) {
      for (size_t end = 0; end < 2; ++end) code(side, end, counter);
    }
    missing = missing - CounterSet{counter};
  }
}

}  // namespace

void encode_traffic(const Link& link, size_t rows, BitWriter& out) {
  const std::vector<size_t> runs = find_runs(link, rows);
  if (!out.flag(!runs.empty())) {
    Part whole(rows);
    return for_each_column(kSweptCounters, 1, [&](size_t, size_t end, Counter counter) {
      encode_counter(link, end, counter, whole, out);
    });
  }
  Split split;
  // A program's phases repeat, so a run is coded against the last of its kind.
  for (size_t i = 0; i < runs.size(); ++i) {
    out.gamma(zigzag(runs[i] - (i < 2 ? 0 : runs[i - 2])));
    split.add_run(runs[i]);
  }
  split.gather(link, kSweptCounters - kErrorCounters);
  for_each_column(kSweptCounters, 2, [&](size_t side, size_t end, Counter counter) {
    encode_counter(split.links[side], end, counter, split.parts[side], out);
  });
}

void decode_traffic(ColumnReader& in, size_t rows, CounterSet counters, Link& link) {
  if ((counters - kErrorCounters).empty()) return;
  if (!in.new_flag()) {
    Part whole(rows);
    return for_each_column(counters, 1, [&](size_t, size_t end, Counter counter) {
      decode_counter(in, end, counter, whole, link);
    });
  }
  Split split;
  std::array<size_t, 2> lengths{};
  for (size_t i = 0, left = rows; left > 0; ++i) {
    in.check();
    const size_t length = lengths[i % 2] += unzigzag(in.gamma());
    if (length > left || (length == 0 && i > 0)) throw DamagedBlob("a run in it is out of range");
    split.add_run(length);
    left -= length;
  }
  if (split.parts[0].rows == 0 || split.parts[1].rows == 0)
    throw DamagedBlob("a run in it is out of range");
  split.gather(link, {});
  for_each_column(counters, 2, [&](size_t side, size_t end, Counter counter) {
    decode_counter(in, end, counter, split.parts[side], split.links[side]);
  });
  split.scatter(link);
}

}  // namespace perfmgr::storage
