#include "perfmgr/sweep/link_checker.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "discovery/smp_attributes.h"

namespace perfmgr::sweep {
namespace {

constexpr unsigned kSmpsPerFullCheck = 8;
constexpr size_t kDownPorts = 64, kUnsettledPorts = 16, kUpPorts = 16;

using mad::SmpAttribute;
using mad::SmpData;

// Each step asks one question, and lives on in the callback that takes the answer.
struct Examination : std::enable_shared_from_this<Examination> {
  SmpQueue* smps = nullptr;
  std::vector<uint8_t> hops;
  std::optional<uint8_t> port;
  std::function<void(std::optional<Node>)> done;
  Node node;
  Guid port_guid{};
  std::array<uint8_t, SmpData::extent> switch_info{};

  void ask(SmpAttribute attribute, uint8_t modifier, void (Examination::*step)(SmpData)) {
    smps->ask(hops, attribute, modifier,
              [self = shared_from_this(), step](const SmpQueue::Answer& answer) {
                answer.good() ? ((*self).*step)(answer.data()) : self->done({});
              });
  }

  void take_node_info(SmpData data) {
    node = discovery::decode_node_info(data);
    port_guid = discovery::decode_port_guid(data);
    if (!port) port = discovery::decode_local_port(data);
    if (node.guid == Guid{} || *port == 0 || *port > node.port_count) return done({});
    ask(SmpAttribute::NodeDescription, 0, &Examination::take_description);
  }

  void take_description(SmpData data) {
    node.description = discovery::decode_description(data);
    node.type = discovery::classify(node);
    if (node.is_switch()) return ask(SmpAttribute::PortInfo, 0, &Examination::take_switch_info);
    ask(SmpAttribute::PortInfo, *port, &Examination::take_port_info);
  }

  void take_switch_info(SmpData data) {
    std::ranges::copy(data, switch_info.begin());
    ask(SmpAttribute::PortInfo, *port, &Examination::take_port_info);
  }

  void take_port_info(SmpData data) {
    if (!discovery::has_port_state(data)) return done({});
    const SmpData capabilities = node.is_switch() ? SmpData(switch_info) : data;
    node.set_port(discovery::decode_port_info(*port, data, capabilities)).guid = port_guid;
    done(std::move(node));
  }
};

// Asks the node at the end of a directed route about itself and one port: the given one, or else
// the one that the route enters by. The node comes back with that port alone, or not at all if any
// query failed.
void examine(SmpQueue& smps, std::vector<uint8_t> hops, std::optional<uint8_t> port,
             std::function<void(std::optional<Node>)> done) {
  const auto examination = std::make_shared<Examination>();
  examination->smps = &smps;
  examination->hops = std::move(hops);
  examination->port = port;
  examination->done = std::move(done);
  examination->ask(SmpAttribute::NodeInfo, 0, &Examination::take_node_info);
}

}  // namespace

void LinkChecker::check_device(PortKey device) {
  const Node* node = view_.topology()->node(device.node);
  if (!node) return;
  if (node->is_switch()) {
    for (const Port& port : node->ports) {
      if (port.up() && port.far_end && view_.can_be_asked(*port.far_end)) {
        add(*port.far_end, Depth::State);
      }
    }
  }
  add_last_hop(device);
  start_checks();
}

void LinkChecker::check_link(PortKey key) {
  const Port* port = view_.topology()->port(key);
  const std::optional<PortKey> far = port ? port->far_end : std::nullopt;
  // This end is preferred, since it is known to be alive. One check serves both ends.
  if (far && waiting_full_.contains(*far)) return;
  add(view_.can_be_asked(key) || !far ? key : *far, Depth::Full);
  start_checks();
}

void LinkChecker::explore(Guid guid) {
  const Node* node = view_.topology()->node(guid);
  for (unsigned number = 1; number <= node->port_count; ++number) {
    add({guid, uint8_t(number)}, Depth::State);
  }
}

void LinkChecker::check_next_links() {
  allowance_ = unsigned(kSmpAllowance * std::clamp(seconds_in(settings_.interval), 1.0, 8.0));
  unreachable_.clear();
  const size_t backlog = waiting_.size();
  const auto next_few = [&](const std::vector<PortKey>& ports, size_t& cursor, size_t count,
                            Depth depth) {
    for (size_t i = 0; i < std::min(count, ports.size()); ++i) {
      add(ports[cursor++ % ports.size()], depth);
    }
  };
  next_few(view_.unsettled_ports(), unsettled_cursor_, kUnsettledPorts, Depth::Full);
  // Otherwise links that were seen in Init by the thousand would seem to stay there for hours.
  next_few(view_.unsettled_ports(), waiting_cursor_, allowance_ / 16, Depth::State);
  next_few(view_.down_ports(), down_cursor_, kDownPorts, Depth::State);
  if (backlog <= kDownPorts) {
    next_few(view_.up_ports(), up_cursor_, kUpPorts, Depth::State);
  }
  start_checks();
}

void LinkChecker::add(PortKey port, Depth depth, bool urgent) {
  if (!view_.can_be_asked(port) || waiting_full_.contains(port)) return;
  if (!(depth == Depth::Full ? waiting_full_ : waiting_state_).insert(port).second) return;
  waiting_.insert(urgent ? waiting_.begin() : waiting_.end(), {port, depth});
}

// Checks the last link on the way to a node that does not answer as it should.
void LinkChecker::add_last_hop(PortKey port) {
  if (const auto route = view_.routes().to(port)) {
    add(route->parent.value_or(view_.topology()->origin), Depth::Full, true);
  }
}

// Puts off a check that did not reach the port's node, since the fault is then on the way to it.
void LinkChecker::block(PortKey port, Depth depth, const std::vector<uint8_t>& hops) {
  const auto route = view_.routes().to(port);
  if (route && route->hops != hops) return add(port, depth);  // it has a new route already
  blocked_[port] = std::max(blocked_[port], depth);
  if (unreachable_.insert(port.node).second) add_last_hop(port);
}

void LinkChecker::retry_blocked() {
  unreachable_.clear();
  for (const auto& [port, depth] : std::exchange(blocked_, {})) add(port, depth);
  start_checks();
}

// Half of the SMPs in flight are left for confirming GUIDs, which readings wait for.
void LinkChecker::start_checks() {
  while (!waiting_.empty() && allowance_ >= kSmpsPerFullCheck &&
         active_ < std::max(1U, settings_.max_smps / 2)) {
    const Check check = waiting_.front();
    waiting_.pop_front();
    const bool full = check.depth == Depth::Full;
    (full ? waiting_full_ : waiting_state_).erase(check.port);
    const auto route = view_.routes().to(check.port);
    if (!route) continue;
    if (unreachable_.contains(check.port.node)) {
      block(check.port, check.depth, route->hops);
      continue;
    }
    ++active_;
    allowance_ -= full ? kSmpsPerFullCheck : 1;
    full ? examine_near_end(check.port, *route) : read_state(check.port, *route);
  }
}

void LinkChecker::finish() {
  --active_;
  start_checks();
}

void LinkChecker::read_state(PortKey key, const discovery::DirectedPath& route) {
  smps_.ask(route.hops, mad::SmpAttribute::PortInfo, key.number,
            [this, key, hops = route.hops](const SmpQueue::Answer& answer) {
              if (answer.good()) {
                const Port seen =
                    discovery::decode_port_info(key.number, answer.data(), answer.data());
                const Port* known = view_.topology()->port(key);
                const bool same = known ? known->state == seen.state &&
                                              (!seen.up() || known->rate.lanes == seen.rate.lanes)
                                        : !seen.up();
                if (!same) add(key, Depth::Full, true);
              } else if (answer.result == mad::Result::TimedOut) {
                block(key, Depth::State, hops);
              }
              finish();
            });
}

void LinkChecker::examine_near_end(PortKey key, const discovery::DirectedPath& route) {
  examine(smps_, route.hops, key.number, [this, key, hops = route.hops](std::optional<Node> near) {
    if (!near || near->guid != key.node) {
      block(key, Depth::Full, hops);
    } else if (!near->ports.front().up()) {
      view_.saw(std::move(*near));
    } else if (hops.size() < discovery::DirectedPaths::kMostHops) {
      return examine_far_end(std::move(*near), hops);
    }
    finish();
  });
}

void LinkChecker::examine_far_end(Node near, std::vector<uint8_t> hops) {
  hops.push_back(near.ports.front().number);
  examine(smps_, std::move(hops), {}, [this, near](std::optional<Node> far) mutable {
    if (far) view_.saw(std::move(near), std::move(*far));
    finish();
  });
}

}  // namespace perfmgr::sweep
