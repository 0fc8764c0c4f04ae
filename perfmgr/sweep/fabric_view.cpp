#include "perfmgr/sweep/fabric_view.h"

#include <utility>

#include "discovery/merge.h"
#include "fabric/cable.h"

namespace perfmgr::sweep {
namespace {

bool is_settled(const Port& port) {
  return port.state == PortState::Active && is_unicast(port.lid);
}

}  // namespace

FabricView::FabricView(std::shared_ptr<const Topology> known) : topology_(std::move(known)) {
  index();
}

bool FabricView::can_be_asked(PortKey port) const {
  const Node* node = topology_->node(port.node);
  return node && node->present && (node->is_switch() || port == topology_->origin);
}

void FabricView::saw(Node node) {
  const Port port = node.ports.front();
  if (Node* earlier = seen_.node(node.guid)) {
    // An earlier check of this port is outdated, and so is what it said of the far end.
    const Port* was = earlier->port(port.number);
    if (was && was->far_end && was->far_end != port.far_end) {
      const PortKey far = *was->far_end, near{node.guid, port.number};
      std::erase_if(seen_.node(far.node)->ports, [&](const Port& other) {
        return other.number == far.number && other.far_end == near;
      });
    }
    node.ports = std::move(earlier->ports);
    for (Port& other : node.ports) {
      if (!node.is_switch()) continue;
      other.lid = port.lid;
      other.lmc = port.lmc;
    }
    node.set_port(port);
  }
  seen_.set_node(std::move(node));
}

void FabricView::saw(Node near, Node far) {
  near.ports.front().far_end = PortKey{far.guid, far.ports.front().number};
  far.ports.front().far_end = PortKey{near.guid, near.ports.front().number};
  saw(std::move(near));
  saw(std::move(far));
}

void FabricView::scan_started() {
  scanning_ = true;
  seen_during_scan_.clear();
}

void FabricView::scan_ended(std::optional<Topology> scan) {
  scanning_ = false;
  scan_ = std::move(scan);
}

std::optional<FabricView::Change> FabricView::refresh() {
  std::optional<Topology> next;
  const auto current = [&]() -> const Topology& { return next ? *next : *topology_; };
  const auto take = [&](const Topology& news) {
    auto merged = discovery::merge(current(), news);
    if (!merged) return false;
    next = std::move(merged);
    return true;
  };

  if (scan_) {
    take(*std::exchange(scan_, {}));
    for (const Topology& newer : std::exchange(seen_during_scan_, {})) take(newer);
  }
  Change change;
  if (!seen_.nodes().empty()) {
    for (const Node& node : seen_.nodes()) {
      const Node* known = current().node(node.guid);
      if (node.is_switch() && !(known && known->present)) change.unexplored.push_back(node.guid);
    }
    seen_.origin = current().origin;
    if (take(seen_) && scanning_) seen_during_scan_.push_back(std::move(seen_));
    seen_ = {};
  }
  change.cabling = next.has_value();
  for (const auto& [guid, tick] : std::exchange(ticks_, {})) {
    if (!next) next = *topology_;
    next->node(guid)->wait_tick = tick;
  }
  if (!next) return {};
  topology_ = std::make_shared<const Topology>(std::move(*next));
  index();
  return change;
}

void FabricView::index() {
  routes_.emplace(*topology_);
  down_.clear();
  unsettled_.clear();
  up_.clear();
  for (const Node& node : topology_->nodes()) {
    for (const Port& port : node.ports) {
      const PortKey key{node.guid, port.number};
      if (!can_be_asked(key)) continue;
      const CableEnd near{&node, &port};
      const auto far = far_end_of(*topology_, near);
      if (!port.up()) {
        down_.push_back(key);
      } else if (!is_settled(port) || !far || !is_settled(*far->port)) {
        unsettled_.push_back(key);
      } else if (owns_link(near, *far) || !can_be_asked(far->key())) {
        up_.push_back(key);
      }
    }
  }
}

}  // namespace perfmgr::sweep
