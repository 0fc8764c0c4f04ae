#include "perfmgr/analysis/paths.h"

#include <algorithm>
#include <array>

namespace perfmgr::analysis {
namespace {

constexpr LinkId kNoLink = UINT32_MAX;
constexpr uint8_t kUnreachable = UINT8_MAX;

std::vector<Endpoint> endpoints(std::span<const LinkId> ports) {
  std::vector<Endpoint> all;
  for (const LinkId link : ports) all.push_back({.link = link});
  return all;
}

void sort_and_merge(std::vector<uint32_t>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

// Carries the senders' weights along the ways to some receivers.
class Flow {
 public:
  Flow(const LinkGraph& graph, std::span<const Endpoint> senders)
      : own_(graph.node_count()), passing_(graph.node_count()) {
    for (const Endpoint& sender : senders) own_[graph[sender.link].to] += sender.weight;
  }

  // Calls `visit` with each link and the weight that crosses it.
  template <typename Visit>
  void follow(const Paths::Ways& ways, Visit visit) {
    for (const Paths::Hop& hop : ways.hops) {
      const float weight = hop.share * (own_[hop.from] + passing_[hop.from]);
      passing_[hop.to] += weight;
      visit(hop.link, weight);
    }
    for (const Paths::Hop& hop : ways.hops) passing_[hop.to] = 0;
  }

 private:
  std::vector<float> own_;
  std::vector<float> passing_;
};

// By LinkId, the most bytes a second that the tables can put on each link between switches: no
// receiver takes more over it than it received, or than the hosts that reach it that way sent.
// Unknown where it may lead to a host whose traffic is unknown. Of many receivers, about `sample`
// are followed, by whole switches, and the links that may lead to the rest are unknown too.
std::vector<float> most_by_tables(const Paths& paths, const Frame& frame, size_t sample) {
  constexpr float kHousekeeping = 1e5F;
  constexpr float kAnyRate = 1e12F;
  const LinkGraph& graph = paths.graph();
  std::vector<Endpoint> senders;
  std::vector<Endpoint> receivers;
  std::vector<LinkId> unseen;
  for (const LinkId id : graph.all()) {
    if (!graph[id].from_host) continue;
    const float sent = frame[id].bytes;
    const float received = frame[graph[id].reverse].bytes;
    if (sent > kHousekeeping) senders.push_back({id, sent});
    if (received > kHousekeeping) receivers.push_back({id, received});
    if (!known(sent) && graph[id].up) senders.push_back({id, kAnyRate});
    if (!known(received) && graph[id].up) unseen.push_back(id);
  }
  if (const size_t stride = receivers.size() / sample; stride > 1) {
    std::vector<NodeId> leaves;
    for (const Endpoint& receiver : receivers) leaves.push_back(graph[receiver.link].to);
    sort_and_merge(leaves);
    std::erase_if(receivers, [&](const Endpoint& receiver) {
      const auto leaf = std::ranges::lower_bound(leaves, graph[receiver.link].to);
      if (size_t(leaf - leaves.begin()) % stride == 0) return false;
      unseen.push_back(receiver.link);
      return true;
    });
  }
  std::vector<float> most(graph.size());
  Flow flow(graph, senders);
  paths.walk(senders, receivers, [&](const Paths::Ways& ways) {
    const float received = ways.receivers.front().weight;
    flow.follow(ways, [&](LinkId id, float sent) { most[id] += std::min(sent, received); });
  });
  std::vector<Lid> lids;
  for (const LinkId host : unseen) lids.push_back(graph[host].lid);
  for (const NodeId node : graph.switches()) {
    bool seen = false;
    for (const LinkId id : graph.leaving(node)) seen |= frame[id].active();
    if (!seen) continue;
    const std::bitset<256> ports = paths.ports_to(node, lids);
    for (const LinkId id : graph.leaving(node)) {
      if (ports[graph[id].port.number]) most[id] = kUnknown;
    }
  }
  return most;
}

// The part of the traffic on the uplinks of the hosts' switches that would have to move for each
// switch's uplinks to be loaded alike.
float unevenness(const LinkGraph& graph, const Frame& frame) {
  float surplus = 0;
  float all = 0;
  std::vector<float> uplinks;
  for (const NodeId node : graph.switches()) {
    uplinks.clear();
    float total = 0;
    bool has_hosts = false;
    for (const LinkId id : graph.leaving(node)) {
      const Link& link = graph[id];
      has_hosts |= graph[link.reverse].from_adapter;
      if (link.heading != Heading::Up || !link.up || !known(frame[id].utilisation)) continue;
      uplinks.push_back(frame[id].utilisation);
      total += frame[id].utilisation;
    }
    if (!has_hosts || total < kIdle) continue;
    all += total;
    for (const float load : uplinks)
      surplus += std::max(load - total / float(uplinks.size()), 0.0F);
  }
  return all > 0 ? surplus / all : 0;
}

}  // namespace

std::string_view to_string(RoutingMode mode) {
  constexpr std::array kNames{"no_tables", "static", "adaptive", "unclear"};
  return kNames.at(size_t(mode));
}

std::string_view routing_note(RoutingMode mode) {
  constexpr std::array kNotes{
      "No forwarding tables are recorded for this time, so paths are guessed from the cabling.",
      "Static routing was assumed: the traffic fits the switches' forwarding tables.",
      "Adaptive routing was assumed, so any shortest path: links carried traffic that the "
      "forwarding tables do not put there.",
      "Any shortest path was assumed: the traffic does not show whether routing is static or "
      "adaptive."};
  return kNotes.at(size_t(mode));
}

// Lists the hops from some switches to one, by a search in depth.
class Paths::Walker {
 public:
  explicit Walker(const Paths& paths) : paths_(paths), visits_(paths.graph().node_count()) {}

  // Follows the tables if there is a LID.
  std::span<const Hop> hops(std::span<const NodeId> starts, NodeId end, std::optional<Lid> lid) {
    hops_.clear();
    end_ = end;
    lid_ = lid;
    visits_[end] = ++search_;
    for (const NodeId node : starts) visit(node);
    std::ranges::reverse(hops_);
    return hops_;
  }

 private:
  void visit(NodeId node) {
    if (visits_[node] == search_) return;
    visits_[node] = search_;
    if (lid_ && !paths_.tables_[node].ports.empty()) {
      const auto link = paths_.next_to(node, *lid_);
      if (!link || paths_.graph()[*link].to_host) return;
      const NodeId next = paths_.graph()[*link].to;
      visit(next);
      hops_.push_back({*link, node, next, 1});
    } else {
      visit_nearer(node);
    }
  }

  void visit_nearer(NodeId node) {
    const std::vector<uint8_t>& distances = paths_.distances_to(end_);
    const size_t first = nearer_.size();
    const uint8_t distance = distances[node];
    for (const Trunk& trunk : paths_.trunks_[node]) {
      if (distances[trunk.to] >= distance) continue;
      if (visits_[trunk.to] != search_) visit(trunk.to);
      nearer_.push_back(trunk);
    }
    const float share = 1 / float(std::max<size_t>(nearer_.size() - first, 1));
    for (size_t i = first; i < nearer_.size(); ++i) {
      hops_.push_back({nearer_[i].link, node, nearer_[i].to, share});
    }
    nearer_.resize(first);
  }

  const Paths& paths_;
  std::vector<uint32_t> visits_;  // the last search that reached each node
  uint32_t search_ = 0;
  NodeId end_ = 0;
  std::optional<Lid> lid_;
  std::vector<Hop> hops_;
  std::vector<Trunk> nearer_;  // a stack, with a stretch for each switch being visited
};

Paths::Paths(const LinkGraph& graph)
    : graph_(&graph),
      trunks_(graph.node_count()),
      tables_(graph.node_count()),
      links_by_port_(graph.node_count()),
      distances_(graph.node_count()) {
  for (const NodeId node : graph.switches()) {
    std::vector<LinkId>& by_port = links_by_port_[node];
    for (const LinkId id : graph.leaving(node)) {
      const Link& link = graph[id];
      if (link.up && !link.to_host) trunks_[node].push_back({id, link.to});
      by_port.resize(std::max<size_t>(by_port.size(), link.port.number + 1U), kNoLink);
      by_port[link.port.number] = id;
    }
  }
}

Paths::Paths(const LinkGraph& graph, const Routing& routing) : Paths(graph) {
  size_t with_table = 0;
  size_t without = 0;
  for (const NodeId node : graph.switches()) {
    if (links_by_port_[node].empty()) continue;
    const ForwardingTable* table = routing.table(graph[graph.leaving(node).first].port.node);
    if (table) tables_[node] = *table;
    ++(table ? with_table : without);
  }
  for (const LinkId id : graph.all()) {
    if (!graph[id].from_host) continue;
    for (unsigned i = 0; i < 1U << graph[id].lmc; ++i) {
      host_lids_.push_back(Lid(raw(graph[id].lid) + i));
    }
  }
  if (with_table > without) mode_ = RoutingMode::Static;
}

void Paths::assume(RoutingMode mode) {
  if (mode_ != RoutingMode::NoTables) mode_ = mode;
}

std::optional<LinkId> Paths::next_to(NodeId node, Lid lid) const {
  const auto port = tables_[node].port_to(lid);
  const std::vector<LinkId>& by_port = links_by_port_[node];
  if (!port || *port >= by_port.size() || by_port[*port] == kNoLink) return {};
  return by_port[*port];
}

std::bitset<256> Paths::onward_ports(LinkId link) const {
  const Link& over = graph()[link];
  const ForwardingTable& before = tables_[over.from];
  const ForwardingTable& after = tables_[over.to];
  std::bitset<256> ports;
  if (mode_ != RoutingMode::Static || before.ports.empty() || after.ports.empty()) return ~ports;
  for (const Lid lid : host_lids_) {
    if (before.port_to(lid) == over.port.number) ports.set(after.port_to(lid).value_or(kNoRoute));
  }
  return ports;
}

std::bitset<256> Paths::ports_to(NodeId node, std::span<const Lid> lids) const {
  const ForwardingTable& table = tables_[node];
  std::array<bool, 256> used{};
  for (const Lid lid : lids) used[table.port_to(lid).value_or(kNoRoute)] = true;
  std::bitset<256> ports;
  for (size_t port = 0; port < kNoRoute; ++port) ports[port] = used[port];
  return ports;
}

const std::vector<uint8_t>& Paths::distances_to(NodeId node) const {
  std::vector<uint8_t>& distances = distances_[node];
  if (!distances.empty()) return distances;
  distances.assign(graph().node_count(), kUnreachable);
  distances[node] = 0;
  std::vector<NodeId> queue{node};
  for (size_t i = 0; i < queue.size() && queue.size() < graph().switches().size(); ++i) {
    const auto further = uint8_t(distances[queue[i]] + 1);
    if (further == kUnreachable) break;
    for (const Trunk& trunk : trunks_[queue[i]]) {
      if (distances[trunk.to] != kUnreachable) continue;
      distances[trunk.to] = further;
      queue.push_back(trunk.to);
    }
  }
  return distances;
}

void Paths::walk(std::span<const Endpoint> senders, std::span<const Endpoint> receivers,
                 const std::function<void(const Ways&)>& visit) const {
  const auto switch_of = [&](const Endpoint& host) { return graph()[host.link].to; };
  std::vector<NodeId> starts;
  for (const Endpoint& sender : senders) starts.push_back(switch_of(sender));
  sort_and_merge(starts);
  std::vector<Endpoint> sorted(receivers.begin(), receivers.end());
  std::ranges::stable_sort(sorted, {}, switch_of);
  Walker walker(*this);
  for (auto first = sorted.begin(); first != sorted.end();) {
    const NodeId end = switch_of(*first);
    auto past = first + 1;
    if (mode_ == RoutingMode::Static) {
      const Link& host = graph()[first->link];
      const unsigned lids = 1U << host.lmc;
      for (unsigned i = 0; i < lids; ++i) {
        visit({{first, past}, 1 / float(lids), walker.hops(starts, end, Lid(raw(host.lid) + i))});
      }
    } else {
      while (past != sorted.end() && switch_of(*past) == end) ++past;
      visit({{first, past}, 1, walker.hops(starts, end, {})});
    }
    first = past;
  }
}

std::vector<float> Paths::spread(std::span<const Endpoint> senders,
                                 std::span<const Endpoint> receivers) const {
  const auto total = [](std::span<const Endpoint> hosts) {
    double sum = 0;
    for (const Endpoint& host : hosts) sum += host.weight;
    return sum;
  };
  std::vector<float> spread(graph().size());
  Flow flow(graph(), senders);
  walk(senders, receivers, [&](const Ways& ways) {
    const float wanted = ways.share * float(total(ways.receivers));
    flow.follow(ways, [&](LinkId id, float sent) { spread[id] += sent * wanted; });
  });

  std::unordered_map<LinkId, std::pair<float, float>> weights;
  for (const Endpoint& sender : senders) weights[sender.link].first = sender.weight;
  for (const Endpoint& receiver : receivers) weights[receiver.link].second = receiver.weight;
  const double all_sent = total(senders);
  const double all_received = total(receivers);
  for (const auto& [link, own] : weights) {
    spread[link] = float(own.first * (all_received - own.second));
    spread[graph()[link].reverse] = float(own.second * (all_sent - own.first));
  }
  return spread;
}

std::vector<float> Paths::pairs(std::span<const LinkId> ports) const {
  const auto hosts = endpoints(ports);
  return spread(hosts, hosts);
}

LinkUsers Paths::users(LinkId link, std::span<const LinkId> senders,
                       std::span<const LinkId> receivers) const {
  const Link& wanted = graph()[link];
  LinkUsers users;
  if (wanted.from_host || wanted.to_host) {
    const LinkId host = wanted.from_host ? link : wanted.reverse;
    const auto near = wanted.from_host ? senders : receivers;
    std::vector<LinkId> others;
    for (const LinkId other : wanted.from_host ? receivers : senders) {
      if (other != host) others.push_back(other);
    }
    if (others.empty() || std::ranges::find(near, host) == near.end()) return users;
    users = wanted.from_host ? LinkUsers{{host}, others} : LinkUsers{others, {host}};
  } else {
    std::vector<bool> ever_leads(graph().node_count());
    std::vector<uint32_t> leads(graph().node_count());  // the last ways in which it led to the link
    uint32_t number = 0;
    walk(endpoints(senders), endpoints(receivers), [&](const Ways& ways) {
      ++number;
      for (auto hop = ways.hops.rbegin(); hop != ways.hops.rend(); ++hop) {
        if (hop->link != link && leads[hop->to] != number) continue;
        leads[hop->from] = number;
        ever_leads[hop->from] = true;
      }
      if (leads[wanted.from] != number) return;
      for (const Endpoint& receiver : ways.receivers) users.receivers.push_back(receiver.link);
    });
    for (const LinkId sender : senders) {
      if (ever_leads[graph()[sender].to]) users.senders.push_back(sender);
    }
  }
  sort_and_merge(users.senders);
  sort_and_merge(users.receivers);
  return users;
}

// A link that carried more than the tables allow proves that traffic took other ways. Without such
// proof, uneven uplinks show that it did not, as adaptive routing would have evened them.
RoutingMode detect_routing(const Paths& paths, const Frame& frame) {
  if (paths.mode() == RoutingMode::NoTables) return RoutingMode::NoTables;
  // Ports are read at different moments.
  constexpr float kSlack = 1.1F;
  constexpr float kMostStray = 0.02F;
  constexpr float kUneven = 0.1F;
  // Bytes a second. Management packets start and end at switches too, and some ignore the tables.
  constexpr float kMostManagement = 30e6F;
  const LinkGraph& graph = paths.graph();
  std::vector<LinkId> busy;
  for (const LinkId id : graph.all()) {
    if (graph[id].from_host || graph[id].to_host || !frame[id].active()) continue;
    if (frame[id].bytes >= kMostManagement) busy.push_back(id);
  }
  if (busy.empty()) return RoutingMode::Unclear;
  double carried = 0;
  double stray = 0;
  // Where routes pass through the hosts' switches, a sample leaves no link to judge.
  for (const size_t sample : {size_t{512}, SIZE_MAX}) {
    if (carried > 0) break;
    const std::vector<float> most = most_by_tables(paths, frame, sample);
    for (const LinkId id : busy) {
      if (!known(most[id])) continue;
      carried += frame[id].bytes;
      stray += std::max(frame[id].bytes - kSlack * most[id], 0.0F);
    }
  }
  if (stray > kMostStray * carried) return RoutingMode::Adaptive;
  return carried > 0 && unevenness(graph, frame) > kUneven ? RoutingMode::Static
                                                           : RoutingMode::Unclear;
}

}  // namespace perfmgr::analysis
