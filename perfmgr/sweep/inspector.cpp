#include "perfmgr/sweep/inspector.h"

#include <algorithm>

#include "discovery/smp_attributes.h"
#include "perfmgr/mad/attributes.h"
#include "perfmgr/sweep/examine.h"

namespace perfmgr::sweep {
namespace {

constexpr unsigned kSmpsPerLook = 8;
constexpr size_t kDownPorts = 64, kUnsettledPorts = 16, kUpPorts = 16;

}  // namespace

void Inspector::look_for(PortKey device) {
  const Node* node = view_.topology()->node(device.node);
  if (!node) return;
  if (node->is_switch()) {
    for (const Port& port : node->ports) {
      if (port.up() && port.far_end && view_.can_be_asked(*port.far_end)) {
        add(*port.far_end, Depth::Glance);
      }
    }
  }
  add_approach(device);
  start_errands();
}

void Inspector::look_at(PortKey key) {
  const Port* port = view_.topology()->port(key);
  if (!port) return;
  // From this end if it can be, since it is known to be alive. One look serves both ends.
  if (port->far_end && waiting_looks_.contains(*port->far_end)) return;
  add(view_.can_be_asked(key) || !port->far_end ? key : *port->far_end, Depth::Look);
  start_errands();
}

void Inspector::explore(Guid guid) {
  const Node* node = view_.topology()->node(guid);
  for (unsigned number = 1; number <= node->port_count; ++number) {
    add({guid, uint8_t(number)}, Depth::Glance);
  }
}

void Inspector::patrol() {
  allowance_ = unsigned(kSmpAllowance * std::clamp(seconds_in(settings_.interval), 1.0, 8.0));
  unreachable_.clear();
  const auto next_few = [&](const std::vector<PortKey>& ports, size_t& cursor, size_t count,
                            Depth depth) {
    for (size_t i = 0; i < std::min(count, ports.size()); ++i) {
      add(ports[cursor++ % ports.size()], depth);
    }
  };
  next_few(view_.unsettled_ports(), unsettled_cursor_, kUnsettledPorts, Depth::Look);
  next_few(view_.down_ports(), down_cursor_, kDownPorts, Depth::Glance);
  if (waiting_.size() <= kDownPorts + kUnsettledPorts) {
    next_few(view_.up_ports(), up_cursor_, kUpPorts, Depth::Glance);
  }
  check_manager();
  start_errands();
}

void Inspector::add(PortKey port, Depth depth, bool urgent) {
  if (!view_.can_be_asked(port) || waiting_looks_.contains(port)) return;
  if (!(depth == Depth::Look ? waiting_looks_ : waiting_glances_).insert(port).second) return;
  waiting_.insert(urgent ? waiting_.begin() : waiting_.end(), {port, depth});
}

// The last link on the way to a node that does not answer as it should.
void Inspector::add_approach(PortKey port) {
  if (const auto route = view_.routes().to(port)) {
    add(route->parent.value_or(view_.topology()->origin), Depth::Look, true);
  }
}

// The fault is nearer to us than the port's node.
void Inspector::block(PortKey port, Depth depth, const std::vector<uint8_t>& hops) {
  const auto route = view_.routes().to(port);
  if (route && route->hops != hops) return add(port, depth);  // it has a new route already
  blocked_[port] = std::max(blocked_[port], depth);
  if (unreachable_.insert(port.node).second) add_approach(port);
}

void Inspector::retry_blocked() {
  unreachable_.clear();
  for (const auto& [port, depth] : std::exchange(blocked_, {})) add(port, depth);
  start_errands();
}

// Half of the SMPs in flight are left for confirming GUIDs, which readings wait for.
void Inspector::start_errands() {
  while (!waiting_.empty() && allowance_ >= kSmpsPerLook &&
         active_ < std::max(1U, settings_.max_smps / 2)) {
    const Errand errand = waiting_.front();
    waiting_.pop_front();
    const bool full = errand.depth == Depth::Look;
    (full ? waiting_looks_ : waiting_glances_).erase(errand.port);
    const auto route = view_.routes().to(errand.port);
    if (!route) continue;
    if (unreachable_.contains(errand.port.node)) {
      block(errand.port, errand.depth, route->hops);
      continue;
    }
    ++active_;
    allowance_ -= full ? kSmpsPerLook : 1;
    full ? look(errand.port, *route) : glance(errand.port, *route);
  }
}

void Inspector::finish() {
  --active_;
  start_errands();
}

void Inspector::glance(PortKey key, const discovery::DirectedPath& route) {
  smps_.ask(route.hops, mad::SmpAttribute::PortInfo, key.number,
            [this, key, hops = route.hops](const SmpQueue::Answer& answer) {
              if (answer.good()) {
                const Port seen =
                    discovery::decode_port_info(key.number, answer.data(), answer.data());
                const Port* known = view_.topology()->port(key);
                const bool same = known ? known->state == seen.state &&
                                              (!seen.up() || known->rate.lanes == seen.rate.lanes)
                                        : !seen.up();
                if (!same) add(key, Depth::Look, true);
              } else if (answer.result == mad::Result::TimedOut) {
                block(key, Depth::Glance, hops);
              }
              finish();
            });
}

void Inspector::look(PortKey key, const discovery::DirectedPath& route) {
  examine(smps_, route.hops, key.number, [this, key, hops = route.hops](std::optional<Node> near) {
    if (!near || near->guid != key.node) {
      block(key, Depth::Look, hops);
    } else if (!near->ports.front().up()) {
      view_.saw(std::move(*near));
    } else if (hops.size() < discovery::DirectedPaths::kMostHops) {
      return look_across(std::move(*near), hops);
    }
    finish();
  });
}

void Inspector::look_across(Node near, std::vector<uint8_t> hops) {
  hops.push_back(near.ports.front().number);
  examine(smps_, std::move(hops), {}, [this, near](std::optional<Node> far) mutable {
    if (far) view_.saw(std::move(near), std::move(*far));
    finish();
  });
}

// Asks the local adapter, so nothing goes on the wire.
void Inspector::check_manager() {
  const PortKey origin = view_.topology()->origin;
  ++active_;
  smps_.ask(std::span<const uint8_t>(), mad::SmpAttribute::PortInfo, origin.number,
            [this](const SmpQueue::Answer& answer) {
              if (answer.good()) {
                const Lid manager = mad::decode_manager_lid(answer.data());
                manager_changed_ |= manager_.value_or(manager) != manager;
                manager_ = manager;
              }
              finish();
            });
}

}  // namespace perfmgr::sweep
