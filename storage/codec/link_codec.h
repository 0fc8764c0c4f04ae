#pragma once

#include "storage/codec/column_codec.h"

// The two ends of a link are coded together, since each receives what the other sends.
namespace perfmgr::storage {

// What the links of a chunk share.
struct ChunkHeader {
  size_t rows = 0;
  Values times;           // of some port in each row
  uint64_t duration = 0;  // of some port in the first row
  std::vector<Flags> flags{{}};
};

inline constexpr size_t kMaxLinkBytes = 2 * (kSweptCount + 3) * kMaxColumnBytes;

// Adds flags to the header as it meets them.
void encode_link(const Link& link, ChunkHeader& header, BitWriter& out);

// Stops as soon as it has the counters asked for.
void decode_link(BitReader in, const ChunkHeader& header, CounterSet counters, Link& link);

// The base of a column that is roughly constant.
inline constexpr Values kOnes = [] {
  Values ones{};
  ones.fill(1);
  return ones;
}();

}  // namespace perfmgr::storage
