#pragma once

#include <string>

#include "perfmgr/health/memory.h"

namespace perfmgr::health {

// The fields in order, as varints. A list starts with its length. `state` is 0 for none, or else
// the rule's stored_number() plus 1.
std::string encode(Memory memory);
// None if the bytes are damaged.
std::optional<Memory> decode_memory(std::string_view bytes);

}  // namespace perfmgr::health
