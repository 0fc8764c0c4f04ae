#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "base/error.h"
#include "storage/codec/block.h"

// What every stored blob has in common: a version, then its content, then a checksum.
namespace perfmgr::storage {

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;

class DamagedBlob : public Error {
 public:
  using Error::Error;
};

// Small magnitudes of either sign become small numbers.
constexpr uint64_t zigzag(uint64_t value) { return value << 1 ^ -(value >> 63); }
constexpr uint64_t unzigzag(uint64_t code) { return code >> 1 ^ -(code & 1); }

inline uint64_t little_endian(uint64_t word) {
  return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
}
inline uint64_t load_word(const uint8_t* from) {
  uint64_t word = 0;
  std::memcpy(&word, from, sizeof word);
  return little_endian(word);
}
inline void store_word(uint8_t* to, uint64_t word) {
  word = little_endian(word);
  std::memcpy(to, &word, sizeof word);
}

// Seven bits a byte, lowest first.
inline void append_number(Bytes& bytes, uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes.push_back(uint8_t(value | 0x80));
  bytes.push_back(uint8_t(value));
}

// Removes it from the front of `bytes`. Throws DamagedBlob.
inline uint64_t take_number(ByteView& bytes) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size() && i < 10; ++i) {
    value |= uint64_t{bytes[i] & 0x7FU} << 7 * i;
    if (bytes[i] >= 0x80) continue;
    bytes = bytes.subspan(i + 1);
    return value;
  }
  throw DamagedBlob("{}", bytes.size() < 10 ? "it is cut short" : "a number in it is out of range");
}

class BlobWriter {
 public:
  explicit BlobWriter(uint8_t version = 1) : bytes_{version} {}

  void number(uint64_t value);
  void slots(const SlotSet& slots);
  // With its length in front.
  void section(ByteView bytes);
  Bytes finish();

 private:
  Bytes bytes_;
};

// Throws DamagedBlob rather than read past the end.
class BlobReader {
 public:
  // A word may be loaded from anywhere up to this far past the end of a section.
  static constexpr size_t kOverrun = 2560;

  // Takes a copy, after checking its version and checksum. Returns the version.
  uint8_t open(ByteView blob);

  uint64_t number(uint64_t limit = UINT64_MAX);
  SlotSet slots();
  ByteView section();
  bool done() const { return next_ == end_; }

 private:
  ByteView take(size_t count);

  Bytes bytes_;
  size_t next_ = 0;
  size_t end_ = 0;
};

}  // namespace perfmgr::storage
