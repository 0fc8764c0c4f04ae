#include "fabric/route_survey.h"

#include <algorithm>

#include "fabric/cable.h"

namespace perfmgr {
namespace {

// Where routes end, as an index into Walker::endings_. These two are always there.
using Outcome = uint32_t;
constexpr Outcome kArrived = 0;
constexpr Outcome kUnknown = 1;
constexpr Outcome kUnwalked = UINT32_MAX;
constexpr Outcome kWalking = UINT32_MAX - 1;

// Follows the routes to one LID at a time. All routes that meet at a switch end alike, so each
// switch is looked at once for each LID.
class Walker {
 public:
  // Routes that leave by `watched` end there, as they would if its link were down.
  Walker(const Topology& topology, const Routing& routing, std::optional<PortKey> watched) {
    std::unordered_map<Guid, uint32_t> numbers;
    for (const Node& node : topology.nodes()) {
      if (!node.is_switch() || !node.present) continue;
      numbers[node.guid] = switches_.size();
      const uint32_t ports = node.ports.empty() ? 1 : node.ports.back().number + 1;
      switches_.push_back({&node, routing.table(node.guid), uint32_t(exits_.size()), ports});
      exits_.resize(exits_.size() + ports);
    }
    for (const Switch& each : switches_) {
      Leaf leaf{uint32_t(&each - switches_.data()), uint32_t(endpoints_.size()), 0};
      for (const Port& port : each.node->ports) {
        const auto far = far_end_of(topology, CableEnd{each.node, &port});
        if (!far || std::min(port.state, far->port->state) != PortState::Active) continue;
        Exit& exit = exits_[each.first_exit + port.number];
        if (const auto next = numbers.find(far->node->guid); next != numbers.end()) {
          exit = {Exit::ToSwitch, next->second};
        } else {
          exit = {Exit::ToAdapter, raw(far->port->lid)};
          const NodeType type = far->node->type;
          if (is_unicast(far->port->lid) &&
              (type == NodeType::Adapter || type == NodeType::Router)) {
            endpoints_.push_back(*far);
            ++leaf.count;
          }
        }
        if (watched == PortKey{each.node->guid, port.number}) exit = {};
      }
      if (leaf.count > 0) leaves_.push_back(leaf);
    }
    outcomes_.resize(switches_.size());
    flows_.resize(switches_.size());
    routes_.resize(exits_.size());
  }

  // From every other endpoint, to those LIDs of each endpoint that are `wanted`.
  RouteSurvey walk(const auto& wanted) {
    RouteSurvey survey;
    std::vector<std::pair<uint32_t, Outcome>> failures;  // by leaf, to one destination
    for (uint32_t to = 0; to < endpoints_.size(); ++to) {
      failures.clear();
      const Port& port = *endpoints_[to].port;
      for (unsigned offset = 0; offset < 1U << port.lmc; ++offset) {
        const Lid lid{uint16_t(raw(port.lid) + offset)};
        if (wanted(lid)) walk_to(to, lid, failures);
      }
      if (port.lmc > 0) {
        std::ranges::sort(failures);
        failures.erase(std::unique(failures.begin(), failures.end()), failures.end());
      }
      count_pairs(to, failures, survey);
    }
    finish(survey);
    return survey;
  }

 private:
  struct Switch {
    const Node* node;
    const ForwardingTable* table;
    uint32_t first_exit;  // that of port 0
    uint32_t exits;
  };
  struct Exit {
    enum Kind : uint8_t { Down, ToSwitch, ToAdapter };
    Kind kind = Down;
    uint32_t target = 0;  // the switch's number, or the adapter's base LID
  };
  // A switch's endpoints are next to each other.
  struct Leaf {
    uint32_t number;
    uint32_t first;
    uint32_t count;

    bool has(uint32_t endpoint) const { return endpoint - first < count; }
    uint32_t senders_to(uint32_t endpoint) const { return count - has(endpoint); }
  };
  struct Step {
    uint32_t number;  // of the switch
    uint32_t exit;
  };
  struct Ending {
    RouteFault fault;
    std::vector<bool> leaves;  // all of whose endpoints are sources
  };

  void walk_to(uint32_t to, Lid lid, std::vector<std::pair<uint32_t, Outcome>>& failures) {
    std::ranges::fill(outcomes_, kUnwalked);
    std::ranges::fill(flows_, 0);
    steps_.clear();
    for (uint32_t index = 0; index < leaves_.size(); ++index) {
      const Leaf& leaf = leaves_[index];
      if (leaf.senders_to(to) == 0) continue;
      flows_[leaf.number] = leaf.senders_to(to);
      const Outcome outcome = follow(leaf.number, lid, endpoints_[to].port->lid);
      if (outcome == kArrived) continue;
      failures.emplace_back(index, outcome);
      if (PairSet& pairs = endings_[outcome].fault.pairs; pairs.example_lid == Lid{}) {
        pairs.example_source = endpoints_[leaf.first + (leaf.first == to)].key();
        pairs.example_lid = lid;
      }
    }
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      ++routes_[step->exit].lids;
      routes_[step->exit].paths += flows_[step->number];
      const Exit& exit = exits_[step->exit];
      if (exit.kind == Exit::ToSwitch) flows_[exit.target] += flows_[step->number];
    }
  }

  // Leaves each switch in steps_ after the one that it sends to.
  Outcome follow(uint32_t start, Lid lid, Lid base) {
    const size_t first = steps_.size();
    uint32_t at = start;
    while (outcomes_[at] == kUnwalked) {
      Outcome& own = outcomes_[at];
      own = leave(at, lid, base);
    }
    const Outcome outcome = outcomes_[at] == kWalking ? loop_through(at) : outcomes_[at];
    for (size_t i = first; i < steps_.size(); ++i) outcomes_[steps_[i].number] = outcome;
    std::reverse(steps_.begin() + ptrdiff_t(first), steps_.end());
    return outcome;
  }

  // Moves `at` on to the next switch and gives kWalking, unless the route ends here.
  Outcome leave(uint32_t& at, Lid lid, Lid base) {
    const Switch& here = switches_[at];
    if (here.table == nullptr) return kUnknown;
    const auto port = here.table->port_to(lid);
    if (!port) return ending(RouteEnd::NoEntry, at, 0);
    if (*port == 0) return ending(RouteEnd::Misdelivered, at, 0);
    if (*port >= here.exits) return ending(RouteEnd::LinkDown, at, *port);
    steps_.push_back({at, here.first_exit + *port});
    const Exit& exit = exits_[here.first_exit + *port];
    if (exit.kind == Exit::Down) return ending(RouteEnd::LinkDown, at, *port);
    if (exit.kind == Exit::ToAdapter) {
      return exit.target == raw(base) ? kArrived : ending(RouteEnd::Misdelivered, at, 0);
    }
    at = exit.target;
    return kWalking;
  }

  Outcome loop_through(uint32_t again) {
    uint32_t lowest = again;
    for (auto step = steps_.rbegin(); step->number != again; ++step) {
      if (switches_[step->number].node->guid < switches_[lowest].node->guid) lowest = step->number;
    }
    return ending(RouteEnd::Loop, lowest, 0);
  }

  Outcome ending(RouteEnd cause, uint32_t number, uint8_t port) {
    const uint64_t key = uint64_t{number} << 16 | uint64_t(cause) << 8 | port;
    const auto [entry, added] = known_endings_.try_emplace(key, endings_.size());
    if (added) {
      Ending& ending = endings_.emplace_back();
      ending.fault.cause = cause;
      ending.fault.place = {switches_[number].node->guid, port};
      ending.fault.pairs.sources.resize(endpoints_.size());
      ending.fault.pairs.destinations.resize(endpoints_.size());
      ending.leaves.resize(leaves_.size());
    }
    return entry->second;
  }

  // The failures are in order, so a leaf's last is unknown only if it has no other.
  void count_pairs(uint32_t to, const std::vector<std::pair<uint32_t, Outcome>>& failures,
                   RouteSurvey& survey) {
    for (size_t i = 0; i < failures.size(); ++i) {
      const auto [index, outcome] = failures[i];
      const Leaf& leaf = leaves_[index];
      if (i + 1 == failures.size() || failures[i + 1].first != index) {
        (outcome == kUnknown ? survey.unknown_pairs : survey.broken_pairs) += leaf.senders_to(to);
      }
      if (outcome == kUnknown) continue;
      PairSet& pairs = endings_[outcome].fault.pairs;
      pairs.count += leaf.senders_to(to);
      pairs.destinations[to] = true;
      if (!leaf.has(to)) {
        endings_[outcome].leaves[index] = true;
        continue;
      }
      for (uint32_t from = leaf.first; leaf.has(from); ++from) {
        if (from != to) pairs.sources[from] = true;
      }
    }
  }

  void finish(RouteSurvey& survey) {
    for (const CableEnd& end : endpoints_) survey.endpoints.push_back(end.key());
    survey.pairs = uint64_t{endpoints_.size()} * (endpoints_.size() - 1);
    survey.switches = switches_.size();
    for (const Switch& each : switches_) {
      if (each.table == nullptr) survey.without_table.push_back(each.node->guid);
      for (uint32_t port = 1; port < each.exits; ++port) {
        const PortRoutes& routes = routes_[each.first_exit + port];
        if (routes.lids > 0) survey.ports[{each.node->guid, uint8_t(port)}] = routes;
      }
    }
    for (Ending& ending : endings_) {
      if (ending.fault.pairs.count == 0) continue;
      for (size_t index = 0; index < leaves_.size(); ++index) {
        if (!ending.leaves[index]) continue;
        std::fill_n(ending.fault.pairs.sources.begin() + leaves_[index].first, leaves_[index].count,
                    true);
      }
      survey.faults.push_back(std::move(ending.fault));
    }
    std::ranges::stable_sort(survey.faults, std::greater(),
                             [](const RouteFault& fault) { return fault.pairs.count; });
  }

  std::vector<Switch> switches_;
  std::vector<Exit> exits_;
  std::vector<CableEnd> endpoints_;
  std::vector<Leaf> leaves_;
  std::vector<Ending> endings_ = std::vector<Ending>(kUnknown + 1);
  std::unordered_map<uint64_t, Outcome> known_endings_;
  std::vector<PortRoutes> routes_;  // for each exit
  // For the LID in hand.
  std::vector<Outcome> outcomes_;  // for each switch
  std::vector<uint32_t> flows_;    // for each switch, the endpoints whose packets pass it
  std::vector<Step> steps_;
};

// An endpoint's own port carries all that it sends.
PairSet pairs_from(const std::vector<PortKey>& endpoints, PortKey port) {
  PairSet pairs;
  if (std::ranges::count(endpoints, port) == 0) return pairs;
  pairs.count = endpoints.size() - 1;
  for (const PortKey endpoint : endpoints) {
    pairs.sources.push_back(endpoint == port);
    pairs.destinations.push_back(endpoint != port);
  }
  return pairs;
}

}  // namespace

std::vector<PortKey> flagged(const std::vector<PortKey>& endpoints,
                             const std::vector<bool>& flags) {
  std::vector<PortKey> ports;
  for (size_t i = 0; i < flags.size(); ++i) {
    if (flags[i]) ports.push_back(endpoints[i]);
  }
  return ports;
}

RouteSurvey survey_routes(const Topology& topology, const Routing& routing) {
  return Walker(topology, routing, {}).walk([](Lid) { return true; });
}

PortUsers find_port_users(const Topology& topology, const Routing& routing, PortKey port) {
  const Node* node = topology.node(port.node);
  const bool on_switch = node != nullptr && node->is_switch();
  const ForwardingTable* table = on_switch ? routing.table(port.node) : nullptr;
  RouteSurvey survey = Walker(topology, routing, port).walk([&](Lid lid) {
    return on_switch && (table == nullptr || table->port_to(lid) == port.number);
  });
  PortUsers users{std::move(survey.endpoints), {}, survey.unknown_pairs};
  if (!on_switch) users.pairs = pairs_from(users.endpoints, port);
  const auto own = std::ranges::find(survey.faults, port, &RouteFault::place);
  if (own != survey.faults.end()) users.pairs = std::move(own->pairs);
  // Whatever the tables, all that an endpoint receives comes over its own link.
  if (const auto far = far_end_of(topology, port); far && users.unknown_pairs > 0) {
    if (PairSet all = pairs_from(users.endpoints, far->key()); all.count > users.pairs.count) {
      std::swap(all.sources, all.destinations);
      users.pairs = std::move(all);
      users.unknown_pairs = 0;
    }
  }
  return users;
}

}  // namespace perfmgr
