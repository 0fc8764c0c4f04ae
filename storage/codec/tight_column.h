#pragma once

#include "storage/codec/bit_stream.h"
#include "storage/codec/sheet.h"

// A column of a tight sheet. Each row is as predicted, or repeats a recent value, as the flags and
// peak rates of idle ports do, or has its miss written out.
namespace perfmgr::storage {

class RecentValues {
 public:
  static constexpr unsigned kBits = 5;

  static unsigned place_of(uint64_t value) { return value * 0x9E3779B97F4A7C15 >> (64 - kBits); }
  uint64_t at(uint64_t place) const { return values_[low_bits(place, kBits)]; }
  void add(uint64_t value) { values_[place_of(value)] = value; }

 private:
  std::array<uint64_t, 1U << kBits> values_{};
};

// No row takes more, whether it is written here or read from a damaged sheet.
inline constexpr size_t kMaxTightBytes = kBlockPorts * 10;
static_assert(kMaxTightBytes <= BlobReader::kOverrun);

inline void encode_tight(std::span<const uint8_t> rows, const SheetColumn& values,
                         const SheetColumn& predictions, BlobWriter& blob) {
  SheetColumn misses;
  std::array<bool, kBlockPorts> repeats;
  RecentValues recent;
  unsigned least = 63, most = 0;
  for (const uint8_t slot : rows) {
    const uint64_t value = values[slot];
    const uint64_t miss = misses[slot] = zigzag(value - predictions[slot]);
    repeats[slot] = miss >= 4 && recent.at(RecentValues::place_of(value)) == value;
    recent.add(value);
    const bool written = miss != 0 && !repeats[slot];
    least = std::min(least, written ? floor_log2(miss) : 63);
    most = std::max(most, written ? floor_log2(miss) : 0);
  }
  const unsigned width = most > least ? floor_log2(most - least) + 1 : 0;

  std::array<uint8_t, kMaxTightBytes> buffer;
  BitWriter out(buffer.data());
  out.bits(least, 6);
  out.bits(width, 3);
  for (const uint8_t slot : rows) {
    if (misses[slot] == 0) {
      out.bits(0, 1);
    } else if (repeats[slot]) {
      out.bits(RecentValues::place_of(values[slot]) << 2 | 1, 2 + RecentValues::kBits);
    } else {
      const unsigned length = floor_log2(misses[slot]);
      out.bits((length - least) << 2 | 3, 2 + width);
      out.bits(low_bits(misses[slot], length), length);
    }
  }
  blob.section(out.bytes());
}

// Returns the number of bytes that it took.
template <typename Predict>
size_t decode_tight(std::span<const uint8_t> rows, ByteView section, uint64_t previous,
                    Predict prediction, SheetColumn& values) {
  BitReader in(section);
  const auto least = unsigned(in.bits(6));
  const auto width = unsigned(in.bits(3));
  RecentValues recent;
  for (const uint8_t slot : rows) {
    // Without branches, which would be as hard to predict as the values.
    const uint64_t word = in.peek();
    const uint64_t differs = -(word & 1);
    const uint64_t written = differs & -(word >> 1 & 1);
    const uint64_t repeats = differs ^ written;
    const unsigned length = (least + low_bits(word >> 2, width)) % 64 & written;
    in.skip(1 + ((1 + width) & written) + ((1 + RecentValues::kBits) & repeats));
    const uint64_t miss = (uint64_t{1} << length | in.bits(length)) & written;
    previous = (recent.at(word >> 2) & repeats) |
               ((prediction(slot, previous) + unzigzag(miss)) & ~repeats);
    recent.add(values[slot] = previous);
  }
  return in.bytes_used();
}

}  // namespace perfmgr::storage
