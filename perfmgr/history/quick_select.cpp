#include "perfmgr/history/quick_select.h"

#include <algorithm>

#include "base/text.h"
#include "storage/tables/names_search.h"

namespace perfmgr::history {

std::vector<naming::Selection> quick_select(storage::Reader& reader, std::string_view selector,
                                            Period period) {
  constexpr size_t kLongestName = 255;
  const std::string_view stem = selector.substr(0, selector.rfind(':'));
  const bool list = selector.find_first_of(",\n") != std::string_view::npos;
  if (list || selector.size() > kLongestName || lower_case(stem).starts_with("lid") ||
      (stem != selector && parse_guid(selector))) {
    return {};
  }
  const std::optional<Guid> guid = parse_guid(stem);
  const std::vector<Guid> candidates =
      guid ? std::vector{*guid} : storage::find_nodes_named(reader.database(), stem);
  const Topology topology = reader.topology(period.until - Milliseconds(1), candidates);
  // Whether one that is gone still counts depends on when it went.
  const auto present = size_t(std::ranges::count(topology.nodes(), true, &Node::present));
  if (present == 0 || present != candidates.size()) return {};

  // Descriptions and covered names fit worse than names and hosts, and other nodes may share them.
  std::vector<NodeListing> listings;
  for (const Node& node : topology.nodes()) listings.push_back({node.guid, node.type});
  Names names = reader.names(candidates);
  for (auto& [node, name] : names) name.automatic = std::string(name.text());
  if (naming::match(selector, listings, names).found.empty()) return {};
  return naming::select(selector, listings, names);
}

}  // namespace perfmgr::history
