#pragma once

#include <map>
#include <string_view>

#include "fabric/counters.h"

namespace perfmgr::health {

// The error_thresholds of ibqueryerrors: the most that each counter may show.
// Throws UsageError naming `source` and the line.
std::map<Counter, uint64_t> parse_thresholds(std::string_view text, std::string_view source);

}  // namespace perfmgr::health
