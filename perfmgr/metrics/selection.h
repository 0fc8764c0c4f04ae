#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace perfmgr::metrics {

enum class Group : uint8_t {
  Bytes,
  Packets,
  Casts,
  Errors,
  Stall,
  Details,
  Phy,
  Modules,
  Devices,
  Links,
  Health
};

// Which families to export.
struct Selection {
  uint16_t groups = UINT16_MAX;
  bool switches = true;
  bool adapters = true;

  bool has(Group group) const { return groups >> static_cast<unsigned>(group) & 1; }
  bool has_kind(bool is_switch) const { return is_switch ? switches : adapters; }
  bool operator==(const Selection&) const = default;
};

// Each item is one or more words with commas between: names of groups, `switch` or `hca`. Naming
// no group chooses them all, and likewise for the two kinds of node. Throws UsageError.
Selection parse_selection(std::span<const std::string> items);

}  // namespace perfmgr::metrics
