#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/time.h"
#include "fabric/topology.h"

namespace perfmgr {

// Where a person finds a node and its ports. What is not known is empty. All text is printable.
struct Place {
  std::string rack;    // "R12"
  std::string height;  // "U41"
  // What the panel calls each port, from port 1 on: "1/8/2". Empty where that is just the number.
  std::vector<std::string> labels;

  std::string_view label(uint8_t port) const {
    return port >= 1 && port <= labels.size() ? labels[port - 1] : std::string_view();
  }
  bool operator==(const Place&) const = default;
};

// What an adapter was called until it turned up in another host, or its host took another name.
struct FormerName {
  Guid node{};
  Time until;
  std::string automatic;
  std::string host;

  bool operator==(const FormerName&) const = default;
};

enum class NameSource : uint8_t { Map, Description, Cabling, Inherited };

std::string_view to_string(NameSource source);

// All text here is printable.
struct NodeName {
  std::string automatic;  // kept under a mapped name, for when the map drops it
  NameSource automatic_source = NameSource::Cabling;
  std::string mapped;  // empty if the switch map does not have the node
  std::string host;    // the machine that an adapter is in; empty if not known
  std::optional<Guid> replaced_by;
  Place place;

  const std::string& text() const { return mapped.empty() ? automatic : mapped; }
  NameSource source() const { return mapped.empty() ? automatic_source : NameSource::Map; }
  bool operator==(const NodeName&) const = default;
};

using Names = std::unordered_map<Guid, NodeName>;

// The GUID, for a node that has no name.
std::string name_of(const Names& names, Guid node);

// "leaf07:12", which is also a selector for that port.
std::string name_of(const Names& names, PortKey port);

// What the panel calls the port: "1/8/2". Empty if that is just its number, or is not known.
std::string_view label_of(const Names& names, PortKey port);

// "label 1/8/2, rack R12, U41", or as much of that as is known. Port 0 is the whole node.
std::string place_of(const Names& names, PortKey port);

// For sending a person to a port: "leaf07:16 (label 1/8/2, rack R12, U41)". Port 0 is the node.
std::string name_with_place(const Names& names, PortKey port);

// A way to address a node besides its name.
struct PortAddress {
  uint8_t number = 0;  // 0 for a whole switch
  Lid lid{};
  Guid guid{};

  bool operator==(const PortAddress&) const = default;
};

// What selectors are matched against: a node, and every address that it had in some period.
struct NodeListing {
  Guid guid{};
  NodeType type = NodeType::Adapter;
  bool present = true;  // at some time in the period
  std::string description;
  std::vector<PortAddress> addresses;

  bool operator==(const NodeListing&) const = default;
};

std::vector<NodeListing> list_nodes(const Topology& topology);

}  // namespace perfmgr
