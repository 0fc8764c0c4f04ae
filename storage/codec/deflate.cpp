#include "storage/codec/deflate.h"

#include <zlib.h>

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
  uLongf size = plain.size();
  if (uncompress(plain.data(), &size, &packed[kSizeBytes], packed.size() - kSizeBytes) != Z_OK ||
      size != plain.size()) {
    throw DamagedBlob("it does not unpack");
  }
  return plain;
}

}  // namespace perfmgr::storage
