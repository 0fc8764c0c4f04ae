#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fabric/names.h"

namespace perfmgr::naming {

struct Selection {
  Guid node{};
  std::optional<uint8_t> port;  // none for all of them

  bool covers(PortKey key) const { return key.node == node && (!port || *port == key.number); }
  auto operator<=>(const Selection&) const = default;
};

// What a selector names among the nodes, without repeats. Throws UsageError if it is malformed or
// ambiguous, or matches nothing.
std::vector<Selection> select(std::string_view selector, std::span<const NodeListing> nodes,
                              const Names& names);

struct Matches {
  std::vector<Selection> found;
  std::vector<std::string> missed;  // the parts that matched nothing, host lists expanded
};

// As select, and says which hosts of its ranges matched nothing.
Matches match_strictly(std::string_view selector, std::span<const NodeListing> nodes,
                       const Names& names);

// As select, for settings and job host lists, which may name what the fabric lacks. It throws only
// if the selector is malformed, so with no nodes it checks the syntax.
Matches match(std::string_view selector, std::span<const NodeListing> nodes, const Names& names);

// Sorts them, and drops those that another covers.
void drop_repeats(std::vector<Selection>& selections);

}  // namespace perfmgr::naming
