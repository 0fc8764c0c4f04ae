// The input is a selector, a zero byte and a description. Any selector is refused or resolved, and
// any description gives a name that selects its node and can stand in a switch map.
#include <algorithm>
#include <cassert>

#include "base/error.h"
#include "naming/namer.h"
#include "naming/selector.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace perfmgr;
  using namespace perfmgr::naming;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const size_t split = std::min(input.find('\0'), size);
  const std::string description(input.substr(std::min(split + 1, size), 64));
  const Guid leaf{0x10}, host{0x20};
  Topology topology;
  topology.set_node({.guid = leaf, .type = NodeType::Switch, .description = description})
      .set_port(
          {.number = 1, .state = PortState::Active, .lid = Lid{42}, .far_end = PortKey{host, 1}});
  topology.set_node({.guid = host, .description = description})
      .set_port({.number = 1, .state = PortState::Active, .far_end = PortKey{leaf, 1}});
  const Names names = assign_names(topology, {}, {}, {}).names;
  const auto nodes = list_nodes(topology);
  for (const Guid node : {leaf, host}) {
    const auto found = select(name_of(names, PortKey{node, 1}), nodes, names);
    assert(found.size() == 1 && found[0].node == node && found[0].port == 1);
    assert(parse_map_line(format_map_line(node, name_of(names, node))).name ==
           name_of(names, node));
  }
  try {
    assert(!select(input.substr(0, split), nodes, names).empty());
  } catch (const UsageError&) {
  }
  return 0;
}
