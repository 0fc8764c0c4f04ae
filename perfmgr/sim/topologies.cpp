#include "perfmgr/sim/topologies.h"

#include <charconv>

#include "base/error.h"
#include "discovery/dump.h"

namespace perfmgr::sim {
namespace {

constexpr unsigned kLastLid = 0xBFFF;
constexpr unsigned kLargestRadix = 254;
constexpr LinkRate kUsualRate{4, Speed::HDR};

Node fat_tree_node(size_t ordinal, size_t hosts, unsigned radix) {
  const bool host = ordinal < hosts;
  const Guid guid{host ? 0x0002C90300000000 + 16 * (ordinal + 1)
                       : 0x0002C90200000000 + 16 * (ordinal - hosts + 1)};
  return {.guid = guid,
          .system_guid = guid,
          .type = host ? NodeType::Adapter : NodeType::Switch,
          .vendor_id = 0x2C9,
          .device_id = uint16_t(host ? 0x101B : 0xD2F0),
          .port_count = uint8_t(host ? 1 : radix),
          .description = host ? fmt::format("node{:05} mlx5_0", ordinal + 1)
                              : "Quantum Mellanox Technologies"};
}

void plug(Topology& topology, size_t ordinal, unsigned number, size_t far, unsigned far_number) {
  Node& node = topology.nodes()[ordinal];
  node.set_port({.number = uint8_t(number),
                 .state = PortState::Active,
                 .lid = Lid(ordinal + 1),
                 .guid = Guid{raw(node.guid) + (node.is_switch() ? 0 : number)},
                 .rate = kUsualRate,
                 .supported = rates_up_to(kUsualRate),
                 .enabled = rates_up_to(kUsualRate),
                 .far_end = PortKey{topology.nodes()[far].guid, uint8_t(far_number)}});
}

void link(Topology& topology, size_t one, unsigned one_port, size_t other, unsigned other_port) {
  plug(topology, one, one_port, other, other_port);
  plug(topology, other, other_port, one, one_port);
}

Topology parse_fat_tree(std::string_view source, std::string_view shape) {
  const char* end = shape.data() + shape.size();
  unsigned radix = 0;
  unsigned pods = 0;
  const auto first = std::from_chars(shape.data(), end, radix);
  if (first.ec == std::errc() && first.ptr != end && *first.ptr == ':') {
    const auto second = std::from_chars(first.ptr + 1, end, pods);
    if (second.ec == std::errc() && second.ptr == end) return fat_tree(radix, pods);
  }
  throw UsageError("'{}' is not a fat tree. Write fattree:RADIX:PODS, such as fattree:8:8.",
                   source);
}

// Keeps each LID where it is first met, and gives a free one to every port without its own.
void assign_lids(Topology& topology, const std::string& source) {
  std::vector<bool> taken(kLastLid + 1);
  std::vector<std::span<Port>> lacking;
  const auto claim = [&](std::span<Port> sharers) {
    const Lid lid = sharers.front().lid;
    if (!is_unicast(lid) || taken[raw(lid)]) return lacking.push_back(sharers);
    taken[raw(lid)] = true;
  };
  for (Node& node : topology.nodes()) {
    const size_t sharers = node.is_switch() ? node.ports.size() : 1;
    for (size_t i = 0; i < node.ports.size(); i += sharers) claim({&node.ports[i], sharers});
  }
  unsigned next = 0;
  for (const std::span<Port> sharers : lacking) {
    while (++next <= kLastLid && taken[next]) continue;
    if (next > kLastLid) throw Error("{} needs more than a subnet's {} LIDs.", source, kLastLid);
    for (Port& port : sharers) port.lid = Lid(next);
  }
}

void choose_origin(Topology& topology, const std::string& source) {
  const auto usable = [&](const Node* node, const Port* port) {
    return port && node->type == NodeType::Adapter && port->up() && port->far_end &&
           topology.port(*port->far_end);
  };
  if (usable(topology.node(topology.origin.node), topology.port(topology.origin))) return;
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) {
      if (!usable(&node, &port)) continue;
      topology.origin = {node.guid, port.number};
      return;
    }
  }
  throw Error("{} has no cabled adapter to poll from. Give the whole output of ibnetdiscover.",
              source);
}

}  // namespace

RateChoices rates_up_to(LinkRate rate) {
  RateChoices choices = RateChoices::only({1, Speed::SDR});
  if (!rate.known()) return choices;
  for (const Speed speed :
       {Speed::DDR, Speed::QDR, Speed::FDR, Speed::EDR, Speed::HDR, Speed::NDR}) {
    if (speed < rate.speed) choices = choices | RateChoices::only({1, speed});
  }
  return choices | RateChoices::only(rate);
}

Topology fat_tree(unsigned radix, unsigned pods) {
  if (radix < 2 || radix > kLargestRadix || radix % 2 != 0) {
    throw UsageError("A fat tree's radix must be even, from 2 to {}, not {}.", kLargestRadix,
                     radix);
  }
  if (pods < 1 || pods > radix) {
    throw UsageError("A fat tree of radix {0} has 1 to {0} pods, not {1}.", radix, pods);
  }
  const size_t half = radix / 2;
  const size_t leaves = pods * half * half;  // each level's first ordinal
  const size_t middles = leaves + pods * half;
  const size_t cores = middles + pods * half;
  const size_t count = cores + (pods > 1 ? half * half : 0);
  if (count > kLastLid) {
    throw UsageError("fattree:{}:{} needs {} LIDs, and a subnet has {}. Try fattree:54:54.", radix,
                     pods, count, kLastLid);
  }
  Topology topology;
  for (size_t i = 0; i < count; ++i) topology.set_node(fat_tree_node(i, leaves, radix));
  for (size_t i = 0; i < leaves; ++i) link(topology, i, 1, leaves + i / half, i % half + 1);
  for (size_t pod = 0; pod < pods; ++pod) {
    for (size_t i = 0; i < half; ++i) {
      for (size_t j = 0; j < half; ++j) {
        link(topology, leaves + pod * half + i, half + j + 1, middles + pod * half + j, i + 1);
        if (pods == 1) continue;
        link(topology, middles + pod * half + i, half + j + 1, cores + i * half + j, pod + 1);
      }
    }
  }
  topology.origin = {topology.nodes().front().guid, 1};
  return topology;
}

Topology load_topology(const std::string& source) {
  constexpr std::string_view kPrefix = "fattree:";
  if (source.starts_with(kPrefix)) return parse_fat_tree(source, source.substr(kPrefix.size()));
  Topology topology = discovery::read_dump(source);
  choose_origin(topology, source);
  assign_lids(topology, source);
  for (Node& node : topology.nodes()) {
    for (Port& port : node.ports) {
      const Port* far = port.far_end ? topology.port(*port.far_end) : nullptr;
      if (!port.rate.known()) port.rate = far && far->rate.known() ? far->rate : kUsualRate;
    }
  }
  return topology;
}

}  // namespace perfmgr::sim
