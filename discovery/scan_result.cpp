#include "discovery/scan_result.h"

#include <infiniband/ibnetdisc.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "base/error.h"
#include "discovery/smp_attributes.h"

namespace perfmgr::discovery {
namespace {

// What the port's own PortInfo says, if it came. On a switch that makes sense only with port 0's.
std::optional<Port> own_reading(const ibnd_port_t& port) {
  const ibnd_port_t* base = port.node->type == IB_NODE_SWITCH ? port.node->ports[0] : &port;
  if (!base || !has_port_state(port.info)) return {};
  if (std::ranges::count(base->info, 0) == std::ssize(base->info)) return {};
  return decode_port_info(port.portnum, port.info, base->info, port.ext_info);
}

std::optional<Port> to_port(const ibnd_port_t& raw_port) {
  std::optional<Port> port = own_reading(raw_port);
  if (const ibnd_port_t* remote = raw_port.remoteport) {
    const Port far = own_reading(*remote).value_or(Port{.state = PortState::Init});
    if (!port) {
      port = Port{.number = uint8_t(raw_port.portnum), .state = far.state, .rate = far.rate};
    }
    if (!port->up()) port->state = PortState::Init;  // a query has just crossed it
    if (port->rate.speed == Speed::QDR && far.rate.speed == Speed::FDR10) port->rate = far.rate;
    port->far_end = PortKey{Guid{remote->node->guid}, uint8_t(remote->portnum)};
  }
  if (port) port->guid = Guid{raw_port.guid};
  return port;
}

Node to_node(const ibnd_node_t& raw_node) {
  Node node = decode_node_info(raw_node.info);
  node.description = decode_description(
      SmpData(reinterpret_cast<const uint8_t*>(raw_node.nodedesc), SmpData::extent));
  node.type = classify(node);
  for (int number = 1; number <= raw_node.numports; ++number) {
    if (!raw_node.ports[number]) continue;
    if (const auto port = to_port(*raw_node.ports[number])) node.ports.push_back(*port);
  }
  return node;
}

struct PackedNode {
  Guid guid, system_guid;
  NodeType type;
  uint32_t vendor_id;
  uint16_t device_id;
  uint8_t port_count;
  size_t description_size, ports;
};

template <typename Value>
void put(std::string& bytes, const Value& value) {
  static_assert(std::is_trivially_copyable_v<Value>);
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

std::string_view take(std::string_view& bytes, size_t size) {
  if (size > bytes.size()) throw Error("the result of the scan is cut short");
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

template <typename Value>
Value take(std::string_view& bytes) {
  Value value;
  std::memcpy(static_cast<void*>(&value), take(bytes, sizeof value).data(), sizeof value);
  return value;
}

}  // namespace

Topology to_topology(const ibnd_fabric& fabric) {
  std::vector<const ibnd_node_t*> nodes;
  for (const ibnd_node_t* node = fabric.nodes; node; node = node->next) nodes.push_back(node);
  std::ranges::sort(nodes, {}, &ibnd_node_t::guid);  // the library's order varies between scans
  Topology topology;
  for (const ibnd_node_t* node : nodes) {
    topology.set_node(to_node(*node));
    for (int number = 0; number <= (node->type == IB_NODE_SWITCH ? 0 : node->numports); ++number) {
      constexpr size_t kLastOfCapabilities = 23;
      constexpr uint8_t kIsSm = 0x2;
      const ibnd_port_t* port = node->ports[number];
      if (port && port->info[kLastOfCapabilities] & kIsSm) {
        topology.manager_ports.push_back({Guid{node->guid}, uint8_t(number)});
      }
    }
  }
  if (fabric.from_node)
    topology.origin = {Guid{fabric.from_node->guid}, uint8_t(fabric.from_portnum)};
  return topology;
}

std::string pack(const Topology& topology) {
  std::string bytes;
  put(bytes, topology.origin);
  put(bytes, topology.manager_ports.size());
  for (const PortKey port : topology.manager_ports) put(bytes, port);
  put(bytes, topology.nodes().size());
  for (const Node& node : topology.nodes()) {
    put(bytes, PackedNode{node.guid, node.system_guid, node.type, node.vendor_id, node.device_id,
                          node.port_count, node.description.size(), node.ports.size()});
    bytes += node.description;
    for (const Port& port : node.ports) put(bytes, port);
  }
  return bytes;
}

Topology unpack(std::string_view bytes) {
  Topology topology;
  topology.origin = take<PortKey>(bytes);
  for (auto left = take<size_t>(bytes); left > 0; --left) {
    topology.manager_ports.push_back(take<PortKey>(bytes));
  }
  for (auto left = take<size_t>(bytes); left > 0; --left) {
    const auto packed = take<PackedNode>(bytes);
    Node node{.guid = packed.guid,
              .system_guid = packed.system_guid,
              .type = packed.type,
              .vendor_id = packed.vendor_id,
              .device_id = packed.device_id,
              .port_count = packed.port_count,
              .description = std::string(take(bytes, packed.description_size))};
    for (size_t i = 0; i < packed.ports; ++i) node.ports.push_back(take<Port>(bytes));
    topology.set_node(std::move(node));
  }
  return topology;
}

}  // namespace perfmgr::discovery
