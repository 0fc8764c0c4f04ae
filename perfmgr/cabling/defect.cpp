#include "perfmgr/cabling/defect.h"

#include <array>

namespace perfmgr::cabling {

std::string_view to_string(DefectKind kind) {
  constexpr std::array kNames{"miswired", "missing", "routes", "adapters", "duplicate", "rail",
                              "slow",     "uplinks", "tier",   "loop",     "marginal",  "errors",
                              "firmware", "manager", "plan",   "unplanned"};
  return kNames.at(static_cast<size_t>(kind));
}

bool is_critical(DefectKind kind) { return kind <= DefectKind::Adapters; }

}  // namespace perfmgr::cabling
