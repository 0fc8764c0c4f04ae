#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fabric/identity.h"

namespace perfmgr::cabling {

// In the order in which they are listed.
enum class DefectKind : uint8_t {
  Miswired,
  Missing,
  Routes,
  Adapters,
  Duplicate,
  Rail,
  Slow,
  Uplinks,
  Tier,
  Loop,
  Marginal,
  Errors,
  Firmware,
  Manager,
  PlanRow,  // a row of the plan that cannot be right
  Unplanned,
};

std::string_view to_string(DefectKind kind);
bool is_critical(DefectKind kind);

// One way in which a fabric is not built as it should be.
struct Defect {
  DefectKind kind{};
  std::optional<PortKey> port;  // port 0 is a whole node
  std::optional<PortKey> far;   // where the cable leads; for a missing one, where it should
  std::string problem;          // a clause for people
  std::string advice;           // likewise
  std::string host;             // if it concerns one
  bool has_been_up = false;     // a missing cable that was once seen in its place
  bool growing = false;         // errors that are not only old; it is listed first of its kind
};

struct Inspection {
  std::vector<Defect> defects;
  std::vector<std::string> unchecked;  // sentences on what the data could not have shown
};

}  // namespace perfmgr::cabling
