#include <fmt/core.h>

#include "base/text.h"
#include "discovery/merge.h"
#include "fabric/cable.h"

namespace perfmgr::discovery {
namespace {

std::string as_selector(PortKey port) {
  return fmt::format("{}:{}", to_string(port.node), port.number);
}

// The far end of the port's cable, if that end is up.
std::optional<CableEnd> live_far_end(const Topology& topology, PortKey key) {
  const auto far = far_end_of(topology, key);
  return far && far->port->up() ? far : std::nullopt;
}

class Comparison {
 public:
  Comparison(const Topology& before, const Topology& after, Time time)
      : before_(before), after_(after), time_(time) {}

  // What went comes before what came, so that the last event on a port tells its state.
  std::vector<Event> run() && {
    std::vector<std::pair<const Node*, const Node*>> changed;
    for (const Node& node : after_.nodes()) {
      const Node* old = before_.node(node.guid);
      if (!old || *old != node) changed.emplace_back(old, &node);
    }
    for (const auto& [old, node] : changed) {
      if (old) note_losses(*old, *node);
    }
    for (const auto& [old, node] : changed) {
      if (node->present) note_node(old, *node);
    }
    for (const Node& node : after_.nodes()) {
      for (const Port& port : node.ports) note_link({node.guid, port.number}, port);
    }
    return std::move(events_);
  }

 private:
  void add(EventKind kind, PortKey subject, std::optional<PortKey> other, std::string detail) {
    events_.push_back({time_, kind, subject, other, std::move(detail)});
  }

  bool is_down(PortKey key) const {
    const Port* port = after_.port(key);
    return port && !port->up();
  }

  // Each link has one end that reports its loss. A switch port that now leads elsewhere reports
  // being recabled instead.
  bool reports_loss(PortKey key, const Port& old) const {
    if (!old.up() || !is_down(key)) return false;
    const CableEnd near = *end_at(before_, key);
    const auto far = live_far_end(before_, key);
    if (!far || owns_link(near, *far)) return true;
    return near.node->is_switch() == far->node->is_switch() && !is_down(far->key());
  }

  void note_losses(const Node& old, const Node& node) {
    for (const Port& port : old.ports) {
      const PortKey key{node.guid, port.number};
      if (!reports_loss(key, port)) continue;
      const Node* far = port.far_end ? after_.node(port.far_end->node) : nullptr;
      const bool out_of_sight = !node.present && !(far && far->present);
      add(EventKind::LinkDown, key, port.far_end, out_of_sight ? "can no longer be reached" : "");
    }
    if (old.present && !node.present) add(EventKind::NodeGone, {node.guid, 0}, {}, "");
  }

  void note_node(const Node* old, const Node& node) {
    const PortKey whole{node.guid, 0};
    if (!old || !old->present) add(EventKind::NodeAppeared, whole, {}, old ? "is back" : "is new");
    if (!old) return;
    if (!old->description.empty() && old->description != node.description) {
      add(EventKind::DescriptionChanged, whole, {},
          fmt::format("from \"{}\" to \"{}\"", printable(old->description),
                      printable(node.description)));
    }
    for (const Port& was : old->ports) {
      const Port* port = node.port(was.number);
      if (!port || !is_unicast(was.lid) || port->lid == was.lid) continue;
      add(EventKind::LidChanged, node.is_switch() ? whole : PortKey{node.guid, was.number}, {},
          fmt::format("from {} to {}", raw(was.lid), raw(port->lid)));
      if (node.is_switch()) break;
    }
  }

  void note_link(PortKey key, const Port& port) {
    const Port* old = before_.port(key);
    if (!port.up() || (old && *old == port)) return;
    const auto far = live_far_end(after_, key);
    if (far && !owns_link(*end_at(after_, key), *far)) return;
    const Port* old_far = far ? before_.port(far->key()) : nullptr;
    // A link in Init carries no data, so it is not up yet.
    const auto is_active = [](const Port* end) { return end && end->state == PortState::Active; };
    const bool was_up = is_active(old) || (!(old && old->up()) && is_active(old_far));
    if (old && old->far_end && port.far_end && old->far_end != port.far_end) {
      add(EventKind::Recabled, key, port.far_end, "was cabled to " + as_selector(*old->far_end));
    } else if (old_far && old_far->far_end && old_far->far_end != key) {
      add(EventKind::Recabled, key, port.far_end,
          "the far end was cabled to " + as_selector(*old_far->far_end));
    } else {
      if (!was_up && is_active(&port))
        add(EventKind::LinkUp, key, port.far_end, to_string(port.rate));
      if (was_up && !is_active(&port)) {
        add(EventKind::LinkDown, key, port.far_end, "it is back only as far as Init");
      }
      if (old && old->rate.known() && old->rate != port.rate) {
        add(EventKind::RateChanged, key, port.far_end,
            fmt::format("from {} to {}", to_string(old->rate), to_string(port.rate)));
      }
    }
  }

  const Topology& before_;
  const Topology& after_;
  Time time_;
  std::vector<Event> events_;
};

}  // namespace

std::vector<Event> changes(const Topology& before, const Topology& after, Time time) {
  if (before.nodes().empty()) return {};
  return Comparison(before, after, time).run();
}

}  // namespace perfmgr::discovery
