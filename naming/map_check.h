#pragma once

#include <span>
#include <string>
#include <vector>

#include "fabric/names.h"
#include "naming/switch_map.h"

namespace perfmgr::naming {

enum class FindingKind : uint8_t {
  Syntax,
  DuplicateGuid,
  DuplicateName,
  PortGuid,
  NotInFabric,
  Replaced,
  Unnamed,
  // The rest are warnings.
  Down,
  Encoding,
};

std::string_view to_string(FindingKind kind);  // "duplicate_guid"

struct Finding {
  FindingKind kind{};
  std::optional<size_t> line;  // from 1
  std::optional<Guid> node;
  std::string name;
  std::string message;  // what is wrong, and what to do

  bool is_fault() const { return kind < FindingKind::Down; }
};

// A node that has taken the place of one in the map, and is not in the map itself.
struct Offer {
  Guid former{};
  Guid node{};
  std::string name;
  bool certain = true;  // seen in the cables, rather than inferred from what is missing
};

// `names` are those of the topology under this map.
std::vector<Offer> find_offers(const SwitchMap& map, const Topology& topology, const Names& names);

// A sentence that ends in the command that accepts the offer.
std::string describe(const Offer& offer);

// The node for each GUID that belongs to a port or chassis, and to no node.
std::unordered_map<Guid, Guid> port_guid_owners(const Topology& topology);

// What can be seen in the file alone.
std::vector<Finding> check_lines(std::span<const MapLine> lines);
// What read_text_file makes up for, and the other tools do not.
std::vector<Finding> check_encoding(const std::string& path, std::span<const MapLine> lines);
std::vector<Finding> check_against(std::span<const MapLine> lines, const Topology& topology,
                                   const Names& names);

}  // namespace perfmgr::naming
