#include "discovery/directed_paths.h"

#include <algorithm>

namespace perfmgr::discovery {

DirectedPaths::DirectedPaths(const Topology& topology)
    : topology_(&topology), steps_(topology.nodes().size()) {
  const auto origin = topology.position(topology.origin.node);
  if (!origin) return;
  steps_[*origin].reached = true;
  std::vector<uint32_t> queue{uint32_t(*origin)};
  for (size_t next = 0; next < queue.size(); ++next) {
    const uint32_t from = queue[next];
    for (const Port& port : topology.nodes()[from].ports) {
      if (!port.up() || !port.far_end || !forwards(from, port.number)) continue;
      const auto to = topology.position(port.far_end->node);
      if (!to || steps_[*to].reached) continue;
      const Port* far = topology.nodes()[*to].port(port.far_end->number);
      if (far && !far->up()) continue;
      steps_[*to] = {true, uint8_t(steps_[from].hops + 1), port.number, from};
      queue.push_back(*to);
    }
  }
}

std::optional<DirectedPath> DirectedPaths::to(PortKey port) const {
  const auto position = topology_->position(port.node);
  if (!position || !steps_[*position].reached) return {};
  const Node& node = topology_->nodes()[*position];
  if (node.is_switch()) {
    const Step& last = steps_[*position];
    return last.hops == 0 ? DirectedPath{} : leaving(last.parent, last.parent_port);
  }
  if (port == topology_->origin) return DirectedPath{};
  const Port* end = node.port(port.number);
  if (!end || !end->up() || !end->far_end) return {};
  const auto parent = topology_->position(end->far_end->node);
  if (!parent || !forwards(*parent, end->far_end->number)) return {};
  return leaving(*parent, end->far_end->number);
}

bool DirectedPaths::reaches(Guid node) const {
  const auto position = topology_->position(node);
  return position && steps_[*position].reached;
}

bool DirectedPaths::forwards(size_t position, uint8_t port) const {
  const Node& node = topology_->nodes()[position];
  return steps_[position].reached && steps_[position].hops < kMostHops &&
         (node.is_switch() || PortKey{node.guid, port} == topology_->origin);
}

DirectedPath DirectedPaths::leaving(size_t position, uint8_t port) const {
  DirectedPath route{{port}, PortKey{topology_->nodes()[position].guid, port}};
  for (const Step* step = &steps_[position]; step->hops != 0; step = &steps_[step->parent]) {
    route.hops.push_back(step->parent_port);
  }
  std::ranges::reverse(route.hops);
  return route;
}

}  // namespace perfmgr::discovery
