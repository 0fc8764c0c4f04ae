#pragma once

#include <array>
#include <string_view>

#include "storage/codec/bit_stream.h"

// A miss is written as the class of its high part, miss >> k, in a prefix code, and then the rest
// of its bits. There is a code for each of a few shapes that the spread of misses can have.
namespace perfmgr::storage {

// The last class is everything from its start on.
inline constexpr std::array<uint16_t, 18> kClassStarts{0,  1,  2,  3,  4,  5,   6,   8,   10,
                                                       12, 16, 24, 32, 64, 128, 256, 512, 1024};
inline constexpr size_t kClasses = kClassStarts.size();
inline constexpr size_t kOutlier = kClasses - 1;

// The length of each class's code, in: small counts, three bell curves from narrow to wide, and
// four shapes with ever longer tails.
inline constexpr std::array<std::string_view, 8> kShapes{
    "152939479999999999", "222437589999999999", "223334578899999999", "333333345699999999",
    "223344457799999999", "233344444568999999", "223445577656457998", "135677667545466675"};
inline constexpr size_t kFirstLongTail = 4;
inline constexpr unsigned kShapeBits = 3;
inline constexpr unsigned kLongestCode = 9;

class MissCode {
 public:
  // The codes are canonical: shorter ones first, then by class, each with its highest bit first.
  explicit constexpr MissCode(std::string_view lengths) {
    unsigned code = 0;
    for (unsigned length = 1; length <= kLongestCode; ++length, code *= 2) {
      for (size_t each = 0; each < kClasses; ++each) {
        if (unsigned(lengths[each] - '0') == length) add(each, code++, length);
      }
    }
  }

  static size_t class_of(uint64_t miss, unsigned k) {
    static constexpr auto kTable = [] {
      std::array<uint8_t, kClassStarts.back() + 1> table{};
      for (size_t each = 0; each < kClasses; ++each) {
        std::fill(table.begin() + kClassStarts[each], table.end(), each);
      }
      return table;
    }();
    return kTable[std::min<uint64_t>(miss >> k, kClassStarts.back())];
  }
  // Without the k low bits. For an outlier it is a guess.
  constexpr unsigned bits(size_t of_class) const {
    return codes_[of_class].length + codes_[of_class].inner_bits;
  }

  void write(BitWriter& out, uint64_t miss, unsigned k) const {
    const size_t of_class = class_of(miss, k);
    const Code code = codes_[of_class];
    const unsigned rest = code.inner_bits + k;
    if (of_class != kOutlier && rest <= kBitsAtOnce - kLongestCode) [[likely]]
      return out.bits(low_bits(miss, rest) << code.length | code.bits, code.length + rest);
    out.bits(code.bits, code.length);
    of_class == kOutlier ? out.sized(miss) : out.bits(low_bits(miss, rest), rest);
  }

  uint64_t read(BitReader& in, unsigned k) const {
    const uint64_t word = in.peek();
    const Entry entry = entries_[low_bits(word, kLongestCode)];
    const uint64_t start = uint64_t{entry.start} << k;
    const unsigned rest = entry.all_bits - entry.length + k;
    if (entry.start != kClassStarts[kOutlier] && rest <= kBitsAtOnce - kLongestCode) [[likely]] {
      in.skip(entry.all_bits + k);
      return start | low_bits(word >> entry.length, rest);
    }
    in.skip(entry.length);
    return entry.start == kClassStarts[kOutlier] ? in.sized() : start | in.bits(rest);
  }

 private:
  struct Code {
    uint16_t bits;
    uint8_t length;
    uint8_t inner_bits;  // that tell the members of the class apart
  };
  struct Entry {
    uint16_t start;
    uint8_t length;
    uint8_t all_bits;
  };

  constexpr void add(size_t of_class, unsigned code, unsigned length) {
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < length; ++bit) reversed = reversed << 1 | (code >> bit & 1);
    const uint16_t start = kClassStarts[of_class];
    const unsigned inner =
        of_class == kOutlier ? 18 : floor_log2(kClassStarts[of_class + 1] - start);
    codes_[of_class] = {uint16_t(reversed), uint8_t(length), uint8_t(inner)};
    for (size_t next = reversed; next < entries_.size(); next += 1U << length) {
      entries_[next] = {start, uint8_t(length), uint8_t(length + inner)};
    }
  }

  std::array<Code, kClasses> codes_{};
  std::array<Entry, 1U << kLongestCode> entries_{};  // by the next bits
};

inline constexpr std::array kMissCodes{
    MissCode(kShapes[0]), MissCode(kShapes[1]), MissCode(kShapes[2]), MissCode(kShapes[3]),
    MissCode(kShapes[4]), MissCode(kShapes[5]), MissCode(kShapes[6]), MissCode(kShapes[7])};

}  // namespace perfmgr::storage
