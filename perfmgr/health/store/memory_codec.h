#pragma once

#include <string>

#include "perfmgr/health/memory.h"

namespace perfmgr::health {

// The fields in order, as varints. A list starts with its length. In place of `states` stands one
// state: 0 for none or else the rule's stored_number() plus 1, and then its time. Any others follow
// the last field, as a list.
std::string encode(Memory memory);
// None if the bytes are damaged.
std::optional<Memory> decode_memory(std::string_view bytes);

}  // namespace perfmgr::health
