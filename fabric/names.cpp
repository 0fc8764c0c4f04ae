#include "fabric/names.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"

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

std::string_view label_of(const Names& names, PortKey port) {
  const auto found = names.find(port.node);
  return found == names.end() ? std::string_view() : found->second.place.label(port.number);
}

std::string place_of(const Names& names, PortKey port) {
  const auto found = names.find(port.node);
  if (found == names.end()) return {};
  const Place& place = found->second.place;
  std::string text;
  const auto add = [&](std::string_view word, std::string_view value) {
    if (!value.empty()) text += fmt::format("{}{}{}", text.empty() ? "" : ", ", word, value);
  };
  add("label ", place.label(port.number));
  add(lower_case(place.rack).starts_with("rack") ? "" : "rack ", place.rack);
  add("", place.height);
  return text;
}

std::string name_with_place(const Names& names, PortKey port) {
  const std::string name = port.number == 0 ? name_of(names, port.node) : name_of(names, port);
  const std::string place = place_of(names, port);
  return place.empty() ? name : fmt::format("{} ({})", name, place);
}

std::vector<NodeListing> list_nodes(const Topology& topology) {
  std::vector<NodeListing> listings;
  listings.reserve(topology.nodes().size());
  for (const Node& node : topology.nodes()) {
    NodeListing listing{node.guid, node.type, node.present, node.description};
    for (const Port& port : node.ports) {
      const uint8_t number = node.is_switch() ? 0 : port.number;
      for (int offset = 0; offset < (is_unicast(port.lid) ? 1 << port.lmc : 1); ++offset) {
        listing.addresses.push_back({number, Lid(raw(port.lid) + offset), port.guid});
      }
      if (node.is_switch()) break;
    }
    listings.push_back(std::move(listing));
  }
  return listings;
}

}  // namespace perfmgr
