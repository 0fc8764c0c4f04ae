#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

namespace perfmgr::cabling {

// Which cell of a plan's row holds what.
struct PlanColumns {
  using Column = std::optional<size_t>;
  struct End {
    Column device, adapter, port, rack, location, height, guid;
  };

  std::array<End, 2> ends;
  Column speed, link_type;
};

// None unless the row is a header with a device and a port for each end.
std::optional<PlanColumns> parse_plan_header(std::span<const std::string> cells);

}  // namespace perfmgr::cabling
