#include "discovery/merge.h"

#include <algorithm>

#include "discovery/directed_paths.h"
#include "discovery/smp_attributes.h"
#include "fabric/cable.h"

namespace perfmgr::discovery {
namespace {

// Everything but the ports.
void update_identity(Node& node, const Node& seen) {
  if (seen.port_count != 0) {  // its NodeInfo was read
    node.system_guid = seen.system_guid;
    node.type = seen.type;
    node.vendor_id = seen.vendor_id;
    node.device_id = seen.device_id;
    node.port_count = seen.port_count;
  }
  if (seen.wait_tick) node.wait_tick = seen.wait_tick;
  if (!seen.description.empty()) node.description = seen.description;
  node.type = classify(node);
}

// FDR10 shows only in a vendor's attribute, and reads as QDR when that was not asked or was lost.
bool hides_fdr10(const Port& known, const Port& seen) {
  constexpr uint16_t kFdr10 = RateChoices::only({0, Speed::FDR10}).speeds;
  return known.rate.speed == Speed::FDR10 && seen.rate.speed == Speed::QDR &&
         seen.supported.speeds != 0 && !(seen.supported.speeds & kFdr10) &&
         (!seen.far_end || seen.far_end == known.far_end);
}

void copy_lids(const Port& from, Port& to) {
  to.lid = from.lid;
  to.lmc = from.lmc;
}

// Everything but the far end, of a port that was seen up.
void update_attributes(Port& port, const Port& seen) {
  port.state = seen.state;
  if (is_unicast(seen.lid)) copy_lids(seen, port);
  if (seen.guid != Guid{}) port.guid = seen.guid;
  if (hides_fdr10(port, seen)) {
    port.rate.lanes = seen.rate.lanes;
    return;
  }
  if (seen.rate.known()) port.rate = seen.rate;
  if (seen.supported != RateChoices{}) {
    port.supported = seen.supported;
    port.enabled = seen.enabled;
  }
}

bool is_news(const Topology& known, const Node& node, const Port& seen) {
  const Port* port = node.port(seen.number);
  const bool has_switch_lid = node.is_switch() && !node.ports.empty() && is_unicast(seen.lid);
  if (has_switch_lid && (seen.lid != node.ports.front().lid || seen.lmc != node.ports.front().lmc))
    return true;
  if (!port) return seen.up();
  if (!seen.up()) return port->up();
  Port updated = *port;
  update_attributes(updated, seen);
  if (updated != *port) return true;
  if (!seen.far_end) return false;
  const Port* far = known.port(*seen.far_end);
  return seen.far_end != port->far_end || !far || !far->up();
}

bool is_news(const Topology& known, const Node& seen) {
  const Node* node = known.node(seen.guid);
  if (!node) return true;
  Node updated = *node;
  update_identity(updated, seen);
  return updated != *node || std::ranges::any_of(seen.ports, [&](const Port& port) {
           return is_news(known, *node, port);
         });
}

// Each step leaves the two ends of every link in agreement, even if what was seen contradicts
// itself, as a scan that ran while cables moved may.
class Merger {
 public:
  Merger(Topology& merged, const Topology& seen) : merged_(merged), seen_(seen) {}

  void run() {
    for (const Node& node : seen_.nodes()) take_identity(node);
    for_each_seen_port([&](PortKey key, const Port& port) {
      if (!port.up()) take_down(key);
    });
    for_each_seen_port([&](PortKey key, const Port& port) {
      if (port.up() && port.far_end) connect(key, port);
    });
    for_each_seen_port([&](PortKey key, const Port& port) {
      if (port.up() && !port.far_end) bring_up_alone(key, port);
    });
    for (const Node& node : seen_.nodes()) spread_switch_address(node);
    settle_presence();
  }

 private:
  void for_each_seen_port(const auto& visit) const {
    for (const Node& node : seen_.nodes()) {
      for (const Port& port : node.ports) visit(PortKey{node.guid, port.number}, port);
    }
  }

  void take_identity(const Node& seen) {
    Node* node = merged_.node(seen.guid);
    if (!node) node = &merged_.set_node({.guid = seen.guid, .type = seen.type});
    update_identity(*node, seen);
  }

  Port& ensure_port(PortKey key) {
    Node& node = *merged_.node(key.node);
    if (Port* port = node.port(key.number)) return *port;
    Port port{.number = key.number};
    if (node.is_switch() && !node.ports.empty()) {
      copy_lids(node.ports.front(), port);
      port.guid = node.ports.front().guid;
    }
    return node.set_port(port);
  }

  // The port that `key` last led to, if that still leads back.
  Port* partner(PortKey key) {
    const auto far = far_end_of(merged_, key);
    return far ? merged_.port(far->key()) : nullptr;
  }

  void take_down(PortKey key) {
    Port* port = merged_.port(key);
    if (!port || !port->up()) return;
    port->state = PortState::Down;
    if (Port* far = partner(key)) far->state = PortState::Down;
  }

  // Frees the old far end of a port that now leads to `next`.
  void unplug(PortKey key, PortKey next) {
    Port* old = partner(key);
    const Port* port = merged_.port(key);
    if (!old || port->far_end == next) return;
    if (port->up()) {
      old->state = PortState::Down;
    } else if (old->up()) {
      old->far_end.reset();  // it came up alone, so its cable leads to some other port
    }
  }

  void connect(PortKey key, const Port& seen) {
    const PortKey far_key = *seen.far_end;
    unplug(key, far_key);
    unplug(far_key, key);
    Port& port = ensure_port(key);
    update_attributes(port, seen);
    port.far_end.reset();
    if (!merged_.node(far_key.node)) return;
    port.far_end = far_key;
    const LinkRate rate = port.rate;
    Port& far = ensure_port(far_key);
    far.far_end = key;
    const Port* seen_far = seen_.port(far_key);
    if (!seen_far || !far.up()) {
      far.state = seen.state;
      if (!seen_far && rate.known()) far.rate = rate;
    }
  }

  void bring_up_alone(PortKey key, const Port& seen) {
    Port& port = ensure_port(key);
    update_attributes(port, seen);
    Port* far = partner(key);
    const Port* seen_far = far ? seen_.port(*port.far_end) : nullptr;
    if (!far || (seen_far && !seen_far->up() && !far->up())) {
      port.far_end.reset();
    } else if (!seen_far && far->up()) {
      far->state = port.state;
      if (port.rate.known()) far->rate = port.rate;
    }
  }

  // A switch has one LID, and its ports that are down or were not seen are still read by it.
  void spread_switch_address(const Node& seen) {
    Node& node = *merged_.node(seen.guid);
    const auto addressed = std::ranges::find_if(seen.ports, is_unicast, &Port::lid);
    if (!node.is_switch() || addressed == seen.ports.end()) return;
    for (Port& port : node.ports) copy_lids(*addressed, port);
  }

  bool is_blind() const {
    const Node* origin = merged_.node(merged_.origin.node);
    if (!origin || origin->is_switch()) return !origin;
    const Port* port = merged_.port(merged_.origin);
    const Port* far = port && port->far_end ? merged_.port(*port->far_end) : nullptr;
    return !far || !far->up() || !port->up();
  }

  void settle_presence() {
    if (is_blind()) {
      for (Node& node : merged_.nodes()) node.present |= std::ranges::any_of(node.ports, &Port::up);
      return;
    }
    const DirectedPaths routes(merged_);
    for (Node& node : merged_.nodes()) node.present = routes.reaches(node.guid);
    for (const Node& node : merged_.nodes()) {
      if (node.present) continue;
      for (const Port& port : node.ports) take_down({node.guid, port.number});
    }
  }

  Topology& merged_;
  const Topology& seen_;
};

}  // namespace

std::optional<Topology> merge(const Topology& known, const Topology& seen) {
  const PortKey origin = seen.origin == PortKey{} ? known.origin : seen.origin;
  const auto is_new = [&](const Node& node) { return is_news(known, node); };
  if (origin == known.origin && std::ranges::none_of(seen.nodes(), is_new)) return {};
  Topology merged = known;
  merged.origin = origin;
  Merger(merged, seen).run();
  if (merged == known) return {};
  return merged;
}

}  // namespace perfmgr::discovery
