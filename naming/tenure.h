#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "base/periods.h"
#include "fabric/names.h"
#include "naming/selector.h"

// Selectors as of a period, for the adapters that have been in more than one host.
namespace perfmgr::naming {

// A time in which a node had one host.
struct Tenure {
  Period period;
  NodeName name;
};

// Each node's are in order, cover all of time, and end with the present name.
using Tenures = std::unordered_map<Guid, std::vector<Tenure>>;

// `former` is in the order of time. `names` are the present ones.
Tenures tenures_of(std::span<const FormerName> former, const Names& names);

const Tenure& tenure_at(std::span<const Tenure> tenures, Time time);

// When a node had the name that it was picked by, and the last form of that name.
struct Picked {
  Periods time;
  NodeName name;
};

struct DatedMatches {
  Matches matches;
  // The nodes that were picked by a name which they had for only a part of the period.
  std::unordered_map<Guid, Picked> in_part;
};

using Matcher = Matches (*)(std::string_view, std::span<const NodeListing>, const Names&);

// As `matcher`, but a name means whoever had it during the period. One that a node had only at
// other times counts as that of a node that was absent.
DatedMatches match_as_of(Period period, Matcher matcher, std::string_view selector,
                         std::vector<NodeListing> nodes, const Names& names,
                         const Tenures& tenures);

}  // namespace perfmgr::naming
