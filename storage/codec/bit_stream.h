#pragma once

#include <algorithm>

#include "storage/codec/blob.h"

// Bits fill each byte from its least significant end.
namespace perfmgr::storage {

// A Rice code whose quotient would reach this is replaced by the value's length and bits.
inline constexpr unsigned kRiceEscape = 8;
// What fits in a word, wherever in a byte it starts.
inline constexpr unsigned kBitsAtOnce = 56;

constexpr uint64_t low_bits(uint64_t value, unsigned count) {
  return value & ((uint64_t{1} << count) - 1);
}
constexpr unsigned floor_log2(uint64_t value) { return 63 - std::countl_zero(value | 1); }

constexpr unsigned rice_length(uint64_t value, unsigned k) {
  const uint64_t quotient = value >> k;
  return quotient < kRiceEscape ? unsigned(quotient) + 1 + k : kRiceEscape + 6 + floor_log2(value);
}

// Writes into a buffer that has a word to spare. Copy it into a local variable for a tight loop.
class BitWriter {
 public:
  explicit BitWriter(uint8_t* buffer) : start_(buffer), next_(buffer) {}

  // `value` must fit in `count` bits, which is less than 64.
  void bits(uint64_t value, unsigned count) {
    if (count > kBitsAtOnce) [[unlikely]] {
      put(low_bits(value, 32), 32);
      put(value >> 32, count - 32);
    } else {
      put(value, count);
    }
  }
  bool flag(bool value) {
    put(value, 1);
    return value;
  }
  // For numbers that are usually small and never reach 2^16.
  void gamma(uint64_t value) {
    const unsigned length = floor_log2(value + 1);
    put(uint64_t{1} << length, length + 1);
    put(low_bits(value + 1, length), length);
  }
  // For numbers of any size but 0.
  void sized(uint64_t value) {
    const unsigned length = floor_log2(value);
    put(length, 6);
    bits(low_bits(value, length), length);
  }
  void rice(uint64_t value, unsigned k) {
    const uint64_t quotient = value >> k;
    if (quotient >= kRiceEscape) [[unlikely]] {
      put(0, kRiceEscape);
      sized(value);
    } else if (k > kBitsAtOnce - kRiceEscape) [[unlikely]] {
      put(uint64_t{1} << quotient, unsigned(quotient) + 1);
      bits(low_bits(value, k), k);
    } else {
      put((low_bits(value, k) << 1 | 1) << quotient, unsigned(quotient) + 1 + k);
    }
  }
  ByteView bytes() const { return {start_, next_ + (count_ != 0)}; }

 private:
  void put(uint64_t value, unsigned count) {
    pending_ |= value << count_;
    count_ += count;
    store_word(next_, pending_);
    next_ += count_ / 8;
    pending_ >>= count_ & ~7U;
    count_ %= 8;
  }

  uint8_t* start_;
  uint8_t* next_;
  uint64_t pending_ = 0;
  unsigned count_ = 0;
};

// Reads a section of a BlobReader. Past the end it gives nonsense, until check() throws.
class BitReader {
 public:
  explicit BitReader(ByteView section) : bytes_(section.data()), size_(section.size()) {}

  uint64_t bits(unsigned count) {
    if (count <= kBitsAtOnce) [[likely]]
      return take(count);
    const uint64_t low = take(32);
    return low | take(count - 32) << 32;
  }
  bool flag() { return take(1); }
  uint64_t gamma() {
    const unsigned length = std::countr_zero(peek() | 1U << 16);
    position_ += length + 1;
    return (uint64_t{1} << length | take(length)) - 1;
  }
  uint64_t sized() {
    const auto length = unsigned(take(6));
    return uint64_t{1} << length | bits(length);
  }
  uint64_t rice(unsigned k) {
    const uint64_t word = peek();
    const unsigned quotient = std::countr_zero(word | 1U << kRiceEscape);
    if (quotient == kRiceEscape) [[unlikely]] {
      position_ += kRiceEscape;
      return sized();
    }
    position_ += quotient + 1;
    if (k > kBitsAtOnce - kRiceEscape) [[unlikely]]
      return uint64_t{quotient} << k | bits(k);
    position_ += k;
    return uint64_t{quotient} << k | low_bits(word >> (quotient + 1), k);
  }

  // The next kBitsAtOnce bits or more.
  uint64_t peek() const { return load_word(bytes_ + position_ / 8) >> position_ % 8; }
  void skip(unsigned count) { position_ += count; }

  size_t bytes_used() const { return (position_ + 7) / 8; }
  // Call it at least once for every BlobReader::kOverrun bytes that may have been read.
  void check() const {
    if (position_ > size_ * 8) throw DamagedBlob("a column in it is cut short");
  }

 private:
  uint64_t take(unsigned count) {
    const uint64_t value = low_bits(peek(), count);
    position_ += count;
    return value;
  }

  const uint8_t* bytes_;
  size_t size_;
  size_t position_ = 0;
};

}  // namespace perfmgr::storage
