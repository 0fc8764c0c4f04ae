#include "storage/codec/deflate.h"

#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <memory>

namespace perfmgr::storage {
namespace {

constexpr size_t kSizeBytes = 8;

}  // namespace

Bytes deflated(ByteView plain, Effort effort) {
  uLongf size = compressBound(plain.size());
  Bytes packed(kSizeBytes + size);
  store_word(packed.data(), plain.size());
  compress2(packed.data() + kSizeBytes, &size, plain.data(), plain.size(),
            effort == Effort::Quick ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION);
  packed.resize(kSizeBytes + size);
  return packed;
}

Bytes inflated(ByteView packed) {
  constexpr uint64_t kBestRatio = 1100;  // that deflate can reach
  if (packed.size() <= kSizeBytes || load_word(packed.data()) / kBestRatio > packed.size()) {
    throw DamagedBlob("its size is wrong");
  }
  Bytes plain(load_word(packed.data()));
  // ISA-L unpacks several times as fast as zlib, which packs tighter.
  const auto state = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  state->next_in = const_cast<uint8_t*>(&packed[kSizeBytes]);
  state->avail_in = packed.size() - kSizeBytes;
  state->next_out = plain.data();
  state->avail_out = plain.size();
  if (isal_inflate_stateless(state.get()) != ISAL_DECOMP_OK || state->total_out != plain.size()) {
    throw DamagedBlob("it does not unpack");
  }
  return plain;
}

}  // namespace perfmgr::storage
