#pragma once

#include <set>
#include <string>
#include <vector>

#include "naming/namer.h"

namespace perfmgr::test {

inline const std::string kUnmanaged = "Quantum Mellanox Technologies";
inline const std::string kFactoryAdapter = "MT4123 ConnectX6   Mellanox Technologies";

// A merged topology that a test rewires, and its names as the daemon would keep them.
struct Site {
  Topology topology;
  naming::SwitchMap map;
  Names names;
  Topology named;             // as it was at the last naming
  std::vector<Event> events;  // of the last naming

  Guid add(NodeType type, std::string description);
  Guid add_switch(std::string description = kUnmanaged);
  Guid add_host(std::string description, PortKey place);
  void cable(PortKey a, PortKey b);
  // On the next free port of each.
  void cable(Guid a, Guid b);
  uint8_t free_port(Guid node) const;
  void switch_off(Guid node);
  void describe(Guid node, std::string description);
  // Another node in its place, with all of its cables.
  Guid replace(Guid node, std::string description);

  void rename();
  std::string name(Guid node) const { return name_of(names, node); }
  std::set<std::string> switch_names() const;
  // The names of what a selector picks, with any port.
  std::vector<std::string> select(std::string_view selector) const;
  std::vector<Guid> select_nodes(std::string_view selector) const;
};

// Each leaf has four hosts, "node001 mlx5_0" and up, and then a cable to each spine.
struct Tree : Site {
  Tree(unsigned leaf_count, unsigned spine_count);

  std::vector<Guid> leaves, spines, hosts;
};

}  // namespace perfmgr::test
