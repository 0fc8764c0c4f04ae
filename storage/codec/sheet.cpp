#include "storage/codec/sheet.h"

#include <numeric>
#include <utility>

#include "storage/codec/tight_column.h"

namespace perfmgr::storage {
namespace {

// Each value has a 4-bit code. Codes below this one count its bytes; the others count the bytes of
// its difference from the prediction.
constexpr unsigned kPredicted = 9;
constexpr unsigned kLongestDifference = 15 - kPredicted;

constexpr SheetColumn kZeros{};

constexpr auto kMasks = [] {
  std::array<uint64_t, 16> masks{};
  for (unsigned code = 0; code < 16; ++code) {
    const unsigned bytes = code % kPredicted;
    masks[code] = bytes == 8 ? UINT64_MAX : (uint64_t{1} << 8 * bytes) - 1;
  }
  return masks;
}();

unsigned bytes_in(uint64_t value) { return (70 - std::countl_zero(value | 1) + (value != 0)) / 8; }

void list_rows(const SlotSet& slots, std::vector<uint8_t>& rows) {
  rows.resize(kBlockPorts);
  std::iota(rows.begin(), rows.end(), 0);
  if (!slots.all()) std::erase_if(rows, [&](uint8_t slot) { return !slots[slot]; });
}

// What follows from the meaning of a rollup's columns.
template <typename GetColumn>
bool predict_rollup(size_t number, GetColumn get, SheetColumn& into) {
  using enum Counter;
  if (number == index(XmitBytes)) {
    std::ranges::transform(get(index(XmitPackets)), into.begin(),
                           [](uint64_t packets) { return packets * kManagementWords; });
  } else if (number == column::kUnknown) {
    std::ranges::transform(get(column::kKnownAndGap), into.begin(),
                           [](uint64_t known) { return (kSweptCounters - low_set(known)).bits(); });
  } else if (number == column::kFirstPeak || number == column::kFirstPeak + 2) {
    const SheetColumn& sums = get(index(number == column::kFirstPeak ? XmitBytes : XmitWait));
    std::ranges::transform(sums, get(column::kDuration), into.begin(),
                           [](uint64_t sum, uint64_t time) {
                             return std::bit_cast<uint32_t>(
                                 float(double(int64_t(sum)) * 1000 / double(int64_t(time | 1))));
                           });
  } else if (number < kSweptCount) {
    into = kZeros;
  } else {
    return false;
  }
  return true;
}

// Fills `into` and returns true if other columns predict this one. Otherwise each row is predicted
// by the row before it.
template <typename GetColumn>
bool predict(size_t number, Packing packing, GetColumn get, SheetColumn& into) {
  using enum Counter;
  switch (number) {
    case index(RcvBytes):
    case index(RcvPackets):
    case index(MulticastRcvPackets):
    case column::kFirstPeak + 1: {
      const SheetColumn& sent = get(number - 1);
      for (size_t slot = 0; slot < kBlockPorts; ++slot) into[slot] = sent[slot ^ 1];
      return true;
    }
    case index(UnicastXmitPackets):
    case index(UnicastRcvPackets): {
      const SheetColumn& all = get(number - 2);
      const SheetColumn& multicast = get(number + 2);
      for (size_t slot = 0; slot < kBlockPorts; ++slot) into[slot] = all[slot] - multicast[slot];
      return true;
    }
    default:
      return packing == Packing::Tight && predict_rollup(number, get, into);
  }
}

void encode_column(std::span<const uint8_t> rows, std::span<const SheetColumn> columns,
                   size_t number, Packing packing, BlobWriter& blob) {
  const SheetColumn& values = columns[number];
  SheetColumn predictions;
  uint64_t seed = 0;
  if (!predict(
          number, packing, [&](size_t other) -> auto& { return columns[other]; }, predictions)) {
    uint64_t previous = seed = values[rows[0]];
    for (const uint8_t slot : rows) predictions[slot] = std::exchange(previous, values[slot]);
  }
  blob.number(seed);
  uint64_t misses = 0;
  for (const uint8_t slot : rows) misses |= values[slot] ^ predictions[slot];
  if (!misses) return blob.section({});
  if (packing == Packing::Tight) return encode_tight(rows, values, predictions, blob);

  std::array<uint8_t, kBlockPorts * 9> bytes;
  size_t end = (rows.size() + 1) / 2;
  std::fill_n(bytes.begin(), end, 0);
  for (size_t row = 0; row < rows.size(); ++row) {
    const uint64_t value = values[rows[row]];
    const uint64_t difference = zigzag(value - predictions[rows[row]]);
    const bool predicted = (difference < value) & (difference >> 8 * kLongestDifference == 0);
    const uint64_t kept = value ^ ((value ^ difference) & -uint64_t{predicted});
    const unsigned length = bytes_in(kept);
    bytes[row / 2] |= (length + predicted * kPredicted) << row % 2 * 4;
    store_word(&bytes[end], kept);
    end += length;
  }
  blob.section({bytes.data(), end});
}

// Returns the number of bytes that it took.
template <typename Predict>
size_t decode_rows(std::span<const uint8_t> rows, const uint8_t* bytes, uint64_t previous,
                   Predict prediction, SheetColumn& values) {
  size_t next = (rows.size() + 1) / 2;
  for (size_t row = 0; row < rows.size(); ++row) {
    const unsigned code = bytes[row / 2] >> row % 2 * 4 & 15;
    const uint64_t kept = load_word(bytes + next) & kMasks[code];
    // Without a branch, which would be as hard to predict as the values.
    const uint64_t predicted = -uint64_t{code >= kPredicted};
    next += code - (kPredicted & predicted);
    previous =
        (kept & ~predicted) | ((prediction(rows[row], previous) + unzigzag(kept)) & predicted);
    values[rows[row]] = previous;
  }
  return next;
}

}  // namespace

Bytes encode_sheet(const SlotSet& slots, std::span<const SheetColumn> columns, Packing packing) {
  std::vector<uint8_t> rows;
  list_rows(slots, rows);
  uint64_t stored = 0;
  for (size_t number = 0; number < columns.size(); ++number) {
    stored |= uint64_t{columns[number] != kZeros} << number;
  }
  BlobWriter blob{uint8_t(packing)};
  blob.slots(slots);
  blob.number(stored);
  for (; stored; stored &= stored - 1)
    encode_column(rows, columns, std::countr_zero(stored), packing, blob);
  return blob.finish();
}

void SheetReader::open(ByteView blob) {
  packing_ = Packing{blob_.open(blob)};
  slots_ = blob_.slots();
  list_rows(slots_, rows_);
  stored_ = blob_.number((uint64_t{1} << column::kLimit) - 1);
  ready_.fill(&kZeros);
  for (uint64_t rest = stored_; rest; rest &= rest - 1) {
    const int number = std::countr_zero(rest);
    seeds_[number] = blob_.number();
    sections_[number] = blob_.section();
    ready_[number] = nullptr;
  }
}

void SheetReader::decode(size_t number) {
  if (!decoded_[number]) decoded_[number] = std::make_unique<SheetColumn>();
  SheetColumn& values = *decoded_[number];
  if (rows_.size() < kBlockPorts) values = kZeros;
  SheetColumn predictions;
  const bool by_others = predict(
      number, packing_, [this](size_t other) -> auto& { return column(other); }, predictions);
  const ByteView section = sections_[number];
  const uint64_t seed = seeds_[number];
  const auto decode_with = [&](auto prediction) {
    return packing_ == Packing::Tight
               ? decode_tight(rows_, section, seed, prediction, values)
               : decode_rows(rows_, section.data(), seed, prediction, values);
  };
  size_t used = 0;
  if (section.empty()) {
    for (const uint8_t slot : rows_) values[slot] = by_others ? predictions[slot] : seed;
  } else if (by_others) {
    used = decode_with([&](size_t slot, uint64_t) { return predictions[slot]; });
  } else {
    used = decode_with([](size_t, uint64_t previous) { return previous; });
  }
  if (used != section.size()) throw DamagedBlob("a column in it has the wrong length");
  ready_[number] = &values;
}

}  // namespace perfmgr::storage
