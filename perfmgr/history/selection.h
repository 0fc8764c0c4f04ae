#pragma once

#include "perfmgr/history/period_names.h"

namespace perfmgr::history {

// What selectors name as of a period.
struct Selected {
  std::vector<naming::Selection> ports;  // sorted, without repeats; none if there was no selector
  std::vector<std::string> missed;       // the parts that matched nothing
  PeriodNames names;                     // a node that was picked by an earlier name goes by that
};

// Throws UsageError if a selector is malformed or ambiguous, or matches nothing. With
// `skip_unknown`, it is enough that one of them matches.
Selected select(Source& source, std::span<const std::string> selectors, Period period,
                bool skip_unknown = false);

// For host lists, which may name what the fabric lacks. It throws only if one is malformed.
Selected match(Source& source, std::string_view selector, Period period);

// The nodes, each once.
std::vector<Guid> nodes_of(std::span<const naming::Selection> ports);

}  // namespace perfmgr::history
