#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

namespace perfmgr::mad {

inline constexpr uint16_t kFullMember = 0x8000;
inline constexpr uint16_t kDefaultPKey = 0xFFFF;

// Where a local P_Key table has the partition, as a full member if it can. The subnet manager need
// not put the default partition first.
inline std::optional<size_t> find_p_key(std::span<const uint16_t> table, uint16_t p_key) {
  for (const int wanted : {p_key | kFullMember, p_key & ~kFullMember}) {
    const auto found = std::ranges::find(table, wanted);
    if (found != table.end()) return found - table.begin();
  }
  return {};
}

}  // namespace perfmgr::mad
