#pragma once

#include <zlib.h>

#include "storage/codec/blob.h"

namespace perfmgr::test {

// With a true checksum, or nothing would get past it.
inline storage::Bytes with_checksum(storage::ByteView content) {
  storage::Bytes blob(content.begin(), content.end());
  const auto sum = crc32_z(0, content.data(), content.size());
  for (int i = 0; i < 4; ++i) blob.push_back(uint8_t(sum >> 8 * i));
  return blob;
}

}  // namespace perfmgr::test
