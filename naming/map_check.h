#pragma once

#include <span>
#include <string>
#include <vector>

#include "fabric/names.h"
#include "naming/switch_map.h"

namespace perfmgr::naming {

enum class MapProblemKind : uint8_t {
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

std::string_view to_string(MapProblemKind kind);  // "duplicate_guid"

struct MapProblem {
  MapProblemKind kind{};
  std::optional<size_t> line;  // from 1
  std::optional<Guid> node;
  std::string name;
  std::string message;  // what is wrong, and what to do

  bool is_fault() const { return kind < MapProblemKind::Down; }
};

// A map entry that should move to the node that has replaced the entry's own.
struct ProposedMove {
  Guid former{};
  Guid node{};
  std::string name;
  bool certain = true;  // seen in the cables, rather than inferred from what is missing
};

// `names` are those of the topology under this map.
std::vector<ProposedMove> find_moves(const SwitchMap& map, const Topology& topology,
                                     const Names& names);

// A sentence that ends in the command that makes the move.
std::string describe(const ProposedMove& proposed);

// The node for each GUID that belongs to a port or chassis, and to no node.
std::unordered_map<Guid, Guid> port_guid_owners(const Topology& topology);

// What can be seen in the file alone.
std::vector<MapProblem> check_lines(std::span<const MapLine> lines);
// What read_text_file makes up for, and the other tools do not.
std::vector<MapProblem> check_encoding(const std::string& path, std::span<const MapLine> lines);
std::vector<MapProblem> check_against(std::span<const MapLine> lines, const Topology& topology,
                                      const Names& names);

}  // namespace perfmgr::naming
