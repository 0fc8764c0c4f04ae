#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "fabric/names.h"

namespace perfmgr::naming {

// What the site says of some nodes, in its settings or its cabling plan.
struct RackEntry {
  std::string selector;
  std::string rack;
  std::string height;  // "U41" or "41"; may be empty

  bool operator==(const RackEntry&) const = default;
};

// The labels that devices and imported files have given.
using PortLabels = std::unordered_map<PortKey, std::string>;

// Sets the place in the name of every node. A port with no label of its own gets the one that its
// switch's model implies. Of two entries for a node, the later wins. Returns the selectors that
// match nothing, and throws UsageError for one that is malformed.
std::vector<std::string> assign_places(const Topology& topology, const PortLabels& labels,
                                       std::span<const RackEntry> racks, Names& names);

// The second half of that, which leaves labels and the places of other nodes as they are.
std::vector<std::string> assign_racks(const Topology& topology, std::span<const RackEntry> racks,
                                      Names& names);

// The port that has this label on the switch's model, whether or not it has ever been cabled.
std::optional<uint8_t> port_by_model(const Node& node, std::string_view label);

// Whether the text has the form of a label: letters, digits and slashes, with at least one digit.
bool is_port_label(std::string_view text);

}  // namespace perfmgr::naming
