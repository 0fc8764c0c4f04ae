#pragma once

#include "storage/codec/blob.h"

// For bytes that have no codec of their own: their size in 8 bytes, then a zlib stream.
namespace perfmgr::storage {

enum class Effort { Quick, Thorough };

Bytes deflated(ByteView plain, Effort effort);

// Throws DamagedBlob.
Bytes inflated(ByteView packed);

}  // namespace perfmgr::storage
