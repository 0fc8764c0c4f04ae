#include "perfmgr/analysis/victims.h"

#include <algorithm>
#include <unordered_set>

namespace perfmgr::analysis {
namespace {

constexpr size_t kFramesBefore = 5;
constexpr uint32_t kOpeningFrames = 5;
constexpr unsigned kLongestRoute = 16;

void list(Victims& victims, const Victim& victim, size_t most = SIZE_MAX) {
  if (victims.count++ < most) victims.worst.push_back(victim);
}

bool is_root(const Episode& episode, LinkId link) {
  return link == episode.root || std::ranges::binary_search(episode.fellow_roots, link);
}

// The hosts that the tables reach over the episode's roots.
std::vector<LinkId> receivers_behind(const Episode& episode, const Paths& paths) {
  const LinkGraph& graph = paths.graph();
  if (graph[episode.root].to_host) return {graph[episode.root].reverse};
  std::vector<LinkId> roots = episode.fellow_roots;
  roots.push_back(episode.root);
  std::vector<LinkId> receivers;
  for (const LinkId host : graph.all()) {
    if (!graph[host].from_host) continue;
    const auto reaches = [&](LinkId root) { return paths.next(graph[root].from, host) == root; };
    if (std::ranges::any_of(roots, reaches)) receivers.push_back(host);
  }
  return receivers;
}

}  // namespace

void RecentTraffic::add(const Subgraph& subgraph, const Frame& frame) {
  std::vector<float> bytes;
  if (frames_.size() == kFramesBefore + 2) {
    bytes = std::move(frames_.front().bytes);
    frames_.pop_front();
  }
  bytes.resize(frame.loads.size(), kUnknown);
  for (const LinkId id : subgraph.links) bytes[id] = frame[id].bytes;
  frames_.push_back({frame.period.since, std::move(bytes)});
}

float RecentTraffic::before(LinkId id) const {
  Mean mean;
  for (size_t i = 0; i + 2 < frames_.size(); ++i) mean.add(frames_[i].bytes[id], 1);
  return mean.value();
}

float RecentTraffic::after(LinkId id, Time end) const {
  Mean mean;
  for (const Rates& rates : frames_) {
    if (rates.since > end) mean.add(rates.bytes[id], 1);
  }
  return mean.value();
}

void VictimTally::Traffic::add(LinkId link, const Frame& frame, uint32_t age,
                               const RecentTraffic& recent) {
  if (during.weight() <= 0) {
    from_start = age < 2;
    before = recent.before(link);
  }
  if (age < kOpeningFrames) opening.add(frame[link].bytes, frame.seconds());
  during.add(frame[link].bytes, frame.seconds());
}

bool VictimTally::Traffic::rose() const {
  return from_start && std::min(opening.value(), during.value()) > 1.25F * before;
}

bool VictimTally::Traffic::fell() const {
  return from_start && std::max(opening.value(), during.value()) < 0.85F * before;
}

void VictimTally::add(const HeldLink& held, float share, const Frame& frame, float counted_seconds,
                      uint32_t age, const RecentTraffic& recent) {
  Member& member = members_[held.link];
  member.traffic.add(held.link, frame, age, recent);
  member.whole_seconds += held.stall * share * frame.seconds();
  Victim& victim = member.victim;
  victim.link = held.link;
  victim.stalled_seconds += held.stall * share * counted_seconds;
  victim.measured &= held.measured;
  victim.bytes_before = member.traffic.before;
  victim.bytes_during = member.traffic.during.value();
}

void VictimTally::add_root(LinkId link, const Frame& frame, uint32_t age,
                           const RecentTraffic& recent) {
  roots_[link].add(link, frame, age, recent);
}

// A sender's packets stand in a queue at every hop, up to the root or to a full link before it.
bool VictimTally::backlog_leads_to_root(NodeId leaf, LinkId receiver, const Episode& episode,
                                        const LinkStates& states, const Paths& paths) const {
  // Which of several LIDs it sent to is not known.
  if (paths.graph()[receiver].lmc > 0) return true;
  bool past_full_link = false;
  NodeId node = leaf;
  for (unsigned hop = 0; hop < kLongestRoute; ++hop) {
    const auto link = paths.next(node, receiver);
    if (!link) return false;
    if (is_root(episode, *link)) return true;
    past_full_link |= states.last_full(*link) >= int32_t(episode.first_frame);
    if (!past_full_link && !members_.contains(*link)) return false;
    node = paths.graph()[*link].to;
  }
  return false;
}

// Those whose routes can have brought their traffic to the root. The rest only shared a queue.
std::vector<const VictimTally::Member*> VictimTally::feeders(std::vector<const Member*> adapters,
                                                             const Episode& episode,
                                                             const LinkStates& states,
                                                             const Paths& paths) const {
  const LinkGraph& graph = paths.graph();
  if (paths.mode() != RoutingMode::Static || graph[episode.root].from_host) return adapters;
  const std::vector<LinkId> receivers = receivers_behind(episode, paths);
  std::unordered_map<NodeId, bool> feeds;
  std::vector<const Member*> feeding;
  for (const Member* member : adapters) {
    const NodeId leaf = graph[member->victim.link].to;
    const auto [entry, added] = feeds.try_emplace(leaf);
    if (added) {
      entry->second = std::ranges::any_of(receivers, [&](LinkId receiver) {
        return backlog_leads_to_root(leaf, receiver, episode, states, paths);
      });
    }
    if (entry->second && member->victim.link != graph[episode.root].reverse) {
      feeding.push_back(member);
    }
  }
  // Someone sent what the root carried, so then the tables are incomplete or out of date.
  return feeding.empty() ? adapters : feeding;
}

// Those that sent more as the episode began or, better, that also sent less once it was over. None
// unless they account for a rise at the root: where a link or host has become slow, it carries no
// more than before, and a host that happened to start sending then is not the cause.
std::vector<const VictimTally::Member*> VictimTally::risen(std::vector<const Member*> adapters,
                                                           const Episode& episode,
                                                           const RecentTraffic& recent) const {
  const auto rise = [](const Traffic& traffic) { return traffic.during.value() - traffic.before; };
  const Traffic& root = roots_.at(episode.root);
  const auto explains = [&](const std::vector<const Member*>& some, float part) {
    float total = 0;
    for (const Member* member : some) total += rise(member->traffic);
    return rise(root) > 0.1F * root.before && total > part * rise(root);
  };
  std::erase_if(adapters, [](const Member* member) { return !member->traffic.rose(); });
  if (!explains(adapters, 0.3F)) return {};
  std::vector<const Member*> stopped = adapters;
  std::erase_if(stopped, [&](const Member* member) {
    const Traffic& own = member->traffic;
    return !(recent.after(member->victim.link, episode.extent.until) < own.before + rise(own) / 2);
  });
  return explains(stopped, 0.6F) ? stopped : adapters;
}

void VictimTally::sort_into(Episode& episode, const LinkGraph& graph, const LinkStates& states,
                            const Paths* paths, const RecentTraffic& recent) const {
  std::vector<const Member*> sorted;
  for (const auto& [link, member] : members_) sorted.push_back(&member);
  std::ranges::sort(sorted, {}, [](const Member* member) {
    return std::pair(-member->whole_seconds, member->victim.link);
  });
  std::vector<const Member*> senders = sorted;
  std::erase_if(senders,
                [&](const Member* member) { return !graph[member->victim.link].from_host; });
  if (paths) senders = feeders(std::move(senders), episode, states, *paths);
  const std::vector<const Member*> more = risen(senders, episode, recent);
  episode.senders_rose = !more.empty();
  for (const Member* member : more.empty() ? senders : more) list(episode.senders, member->victim);
  const std::unordered_set<const Member*> causes(more.begin(), more.end());

  // Those who load a faulty link do no wrong, and are the first to suffer. If it is not known who
  // they are, as when jobs come and go, they are among those that waited for it longest.
  std::unordered_set<const Member*> over_fault;
  if (episode.kind == RootKind::Degraded) {
    over_fault = causes;
    for (const Member* member : senders) {
      const bool long_wait = 2 * member->whole_seconds >= senders.front()->whole_seconds;
      if (more.empty() && long_wait) over_fault.insert(member);
    }
  }

  for (const Member* member : sorted) {
    const Victim& victim = member->victim;
    if (graph[victim.link].from_host) {
      const bool suffered = !causes.contains(member) && (victim.measured || member->traffic.fell());
      const bool slowed = suffered || over_fault.contains(member);
      if (slowed) list(episode.slowed, victim);
      // An inferred stall is shared out over a whole switch's hosts. With the senders known, the
      // others need some sign of their own.
      if (episode.senders_rose && !slowed && !causes.contains(member)) continue;
    }
    list(episode.ports, victim, kMostListed);
  }
}

}  // namespace perfmgr::analysis
