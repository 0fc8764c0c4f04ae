#include "fabric/names.h"

#include <fmt/core.h>

#include <array>

namespace perfmgr {

std::string_view to_string(NameSource source) {
  constexpr std::array kNames{"map", "description", "cabling", "inherited"};
  return kNames.at(static_cast<size_t>(source));
}

std::string name_of(const Names& names, Guid node) {
  const auto found = names.find(node);
  return found == names.end() ? to_string(node) : found->second.text();
}

std::string name_of(const Names& names, PortKey port) {
  return fmt::format("{}:{}", name_of(names, port.node), port.number);
}

std::vector<NodeListing> list_nodes(const Topology& topology) {
  std::vector<NodeListing> listings;
  listings.reserve(topology.nodes().size());
  for (const Node& node : topology.nodes()) {
    NodeListing listing{node.guid, node.type, node.present, node.description};
    for (const Port& port : node.ports) {
      listing.addresses.push_back(
          {node.is_switch() ? uint8_t{0} : port.number, port.lid, port.guid});
      if (node.is_switch()) break;
    }
    listings.push_back(std::move(listing));
  }
  return listings;
}

}  // namespace perfmgr
