#pragma once

#include "storage/codec/column_codec.h"

// The two ends of a link are coded together, since each receives what the other sends.
namespace perfmgr::storage {

// What the links of a chunk share.
struct ChunkHeader {
  uint8_t version = kChunkVersion;
  size_t rows = 0;
  Values times;           // of some port in each row
  uint64_t duration = 0;  // of some port in the first row
  std::vector<Flags> flags{{}};
};

// Its traffic may be in two parts, whose rows add up to one column's.
inline constexpr size_t kMaxLinkBytes = 2 * (kSweptCount + 4) * kMaxColumnBytes;

// Adds flags to the header as it meets them. `times` are those of the link before, and become this
// one's.
void encode_link(const Link& link, ChunkHeader& header, Values& times, BitWriter& out);

// Stops as soon as it has the counters asked for.
void decode_link(ByteView section, const ChunkHeader& header, Values& times, CounterSet counters,
                 Link& link);

// The base of a column that is roughly constant.
inline constexpr Values kOnes = [] {
  Values ones{};
  ones.fill(1);
  return ones;
}();

}  // namespace perfmgr::storage
