#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "fabric/identity.h"
#include "fabric/link_rate.h"

namespace perfmgr {

enum class NodeType : uint8_t { Adapter, Switch, Router, AggregationNode };

// Init and Armed: the cable is up, but the subnet manager has not finished with it.
enum class PortState : uint8_t { Down, Init, Armed, Active };

std::string_view to_string(NodeType type);
std::string_view to_string(PortState state);

struct Port {
  uint8_t number = 0;
  PortState state = PortState::Down;
  Lid lid{};        // the base LID that reaches it; on a switch, that of port 0
  uint8_t lmc = 0;  // it has 2^lmc LIDs from the base up, each with routes of its own
  Guid guid{};      // shared by all ports of a switch
  LinkRate rate;
  RateChoices supported;
  RateChoices enabled;  // narrower than `supported` where an operator chose so
  std::optional<PortKey> far_end;

  bool up() const { return state != PortState::Down; }
  bool operator==(const Port&) const = default;
};

struct Node {
  Guid guid{};
  Guid system_guid{};
  NodeType type = NodeType::Adapter;
  uint32_t vendor_id = 0;
  uint16_t device_id = 0;
  uint8_t port_count = 0;
  bool present = true;               // false once it can no longer be reached
  std::optional<uint8_t> wait_tick;  // PortSamplesControl's Tick, if the device gave it
  std::string description;           // raw bytes, written by whoever is root on the node
  std::vector<Port> ports;           // by number; never a switch's port 0

  bool is_switch() const { return type == NodeType::Switch; }
  const Port* port(uint8_t number) const;
  Port* port(uint8_t number);
  // Adds the port, or replaces the one with its number.
  Port& set_port(const Port& port);
  bool operator==(const Node&) const = default;
};

// A fabric at one moment.
//
// Fresh from a scan or a look, it holds what was seen: a port that is missing was not seen, and
// one that was seen down has no far end. Once merged into what is known (discovery/merge.h), it
// holds exactly the ports that have ever been cabled: one that is down keeps its last far end and
// rate, and a node that is gone stays, with `present` false.
class Topology {
 public:
  // The local port, where directed routes start.
  PortKey origin;
  // Where a scan saw a subnet manager announced, with port 0 for a switch. Not stored or compared.
  std::vector<PortKey> manager_ports;

  // In the order added.
  std::span<const Node> nodes() const { return nodes_; }
  std::span<Node> nodes() { return nodes_; }

  // Adds the node, or replaces the one with its GUID. Invalidates pointers to nodes.
  Node& set_node(Node node);

  const Node* node(Guid guid) const;
  Node* node(Guid guid);
  const Port* port(PortKey key) const;
  Port* port(PortKey key);
  // Where nodes() has the node.
  std::optional<size_t> position(Guid guid) const;

  // Ignores the order of nodes.
  bool operator==(const Topology& other) const;

 private:
  std::vector<Node> nodes_;
  std::unordered_map<Guid, uint32_t> positions_;
};

}  // namespace perfmgr
