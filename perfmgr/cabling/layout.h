#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "fabric/host.h"

namespace perfmgr::cabling {

// A merged topology with what every check needs to know of it. It points into both arguments.
struct Layout {
  Layout(const Topology& topology, const Names& names);

  unsigned tier_of(const Node* node) const { return tiers[node - topology.nodes().data()]; }
  // The same for devices of one model. Where that is not known, a switch's fastest link stands in.
  uint16_t model_of(const Node* node) const { return models[node - topology.nodes().data()]; }
  // The far end, if the link is up.
  std::optional<CableEnd> linked_to(CableEnd end) const;
  // Empty unless the node is an adapter that has said which host it is in.
  std::string_view host_name(const Node& node) const;
  // "leaf07:12", or "leaf07" for port 0; and the same with its label and rack.
  std::string name(PortKey port) const;
  std::string place(PortKey port) const { return name_with_place(names, port); }
  // What its host calls an adapter: "mlx5_0". Empty if that is not known.
  std::string_view adapter_name(const Node& node) const;

  const Topology& topology;
  const Names& names;
  std::vector<unsigned> tiers;
  std::vector<uint16_t> models;
  bool tree = false;
  std::vector<Cable> cables;  // those that are up, less those to aggregation nodes
};

// Whether it joins two chips of one chassis, so that nobody plugs it in.
bool is_internal(const Cable& cable);

// The same for both spellings of an adapter's name: "HCA-1" is "mlx5_0".
std::string adapter_key(std::string_view adapter_name);

// The entry with the highest count; of equals, the last. There must be one.
template <typename Key, typename Less>
const std::pair<const Key, size_t>& commonest(const std::map<Key, size_t, Less>& counts) {
  return *std::max_element(counts.rbegin(), counts.rend(),
                           [](const auto& a, const auto& b) { return a.second < b.second; });
}

}  // namespace perfmgr::cabling
