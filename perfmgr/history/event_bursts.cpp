#include "perfmgr/history/event_bursts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "perfmgr/reports/cell_text.h"

namespace perfmgr::history {
namespace {

using enum EventKind;
using Members = std::vector<size_t>;  // positions of events, in order

// Discovery finds the parts of one failure over a few sweeps.
constexpr Milliseconds kTogether = std::chrono::minutes(2);
constexpr size_t kFewestAroundANode = 6, kFewestOfAKind = 12;

bool follows(EventKind kind, EventKind cause) {
  if (cause == NodeGone) return kind == NodeGone || kind == LinkDown || kind == Silent;
  return kind == NodeAppeared || kind == LinkUp || kind == Answering || kind == Cleared ||
         kind == Rebooted || kind == LidChanged;
}

class Folder {
 public:
  explicit Folder(std::span<const Event> events) : events_(events), taken_(events.size()) {
    for (size_t i = 0; i < events.size(); ++i) {
      if (events[i].subject) by_node_[events[i].subject->node].push_back(i);
      if (events[i].other) by_node_[events[i].other->node].push_back(i);
    }
  }

  std::vector<Event> run() && {
    std::vector<bool> tried(events_.size());
    for (size_t i = 0; i < events_.size(); ++i) {
      const EventKind kind = events_[i].kind;
      if (tried[i] || (kind != NodeGone && kind != NodeAppeared)) continue;
      fold_around_node(i, tried);
    }
    fold_by_kind();
    for (size_t i = 0; i < events_.size(); ++i) {
      if (!taken_[i]) folded_.emplace(i, events_[i]);
    }
    std::vector<Event> all;
    for (auto& [position, event] : folded_) all.push_back(std::move(event));
    return all;
  }

 private:
  // The events about a node that are close to `cause` in time and may follow from it.
  Members near(Guid node, const Event& cause) const {
    const Members& all = by_node_.at(node);
    const auto time_of = [&](size_t i) { return events_[i].time; };
    Members found;
    for (auto next = std::ranges::lower_bound(all, cause.time - kTogether, {}, time_of);
         next != all.end() && time_of(*next) <= cause.time + kTogether; ++next) {
      if (!taken_[*next] && follows(events_[*next].kind, cause.kind)) found.push_back(*next);
    }
    return found;
  }

  // Follows the links from a node that went, or came, to the others that did so with it. The one
  // with most links is the likely cause.
  void fold_around_node(size_t first, std::vector<bool>& tried) {
    const Event& start = events_[first];
    Members members, nodes{first};
    std::pair<size_t, size_t> busiest{0, first};
    tried[first] = true;
    for (size_t next = 0; next < nodes.size(); ++next) {
      const Guid node = events_[nodes[next]].subject->node;
      const Members own = near(node, start);
      if (own.size() > busiest.first) busiest = {own.size(), nodes[next]};
      for (const size_t i : own) {
        taken_[i] = true;
        members.push_back(i);
      }
      for (const size_t i : own) {
        const Event& link = events_[i];
        if (!link.other) continue;
        const Guid far = link.other->node == node ? link.subject->node : link.other->node;
        for (const size_t j : near(far, start)) {
          if (events_[j].kind != start.kind || tried[j]) continue;
          tried[j] = true;
          nodes.push_back(j);
        }
      }
    }
    if (members.size() < kFewestAroundANode) {
      for (const size_t i : members) taken_[i] = false;
      return;
    }
    Event head = events_[busiest.second];
    std::erase(members, busiest.second);
    head.detail += fmt::format("{}with it, {}", head.detail.empty() ? "" : "; ", tally(members));
    folded_.emplace(busiest.second, std::move(head));
  }

  void fold_by_kind() {
    std::map<EventKind, Members> open;
    const auto close = [&](Members& members) {
      if (members.size() >= kFewestOfAKind) {
        for (const size_t i : members) taken_[i] = true;
        const Event& first = events_[members.front()];
        folded_.emplace(members.front(),
                        Event{.time = first.time, .kind = first.kind, .detail = tally(members)});
      }
      members.clear();
    };
    for (size_t i = 0; i < events_.size(); ++i) {
      if (taken_[i] || !events_[i].subject || events_[i].kind == ManagerChanged) continue;
      Members& members = open[events_[i].kind];
      if (!members.empty() && events_[i].time - events_[members.front()].time > kTogether) {
        close(members);
      }
      members.push_back(i);
    }
    for (auto& [kind, members] : open) close(members);
  }

  // "32 link_down and 16 node_gone events; --kind link_down,node_gone lists them"
  std::string tally(const Members& members) const {
    std::map<EventKind, size_t> counts;
    for (const size_t i : members) ++counts[events_[i].kind];
    std::string text, kinds;
    for (size_t left = counts.size(); const auto& [kind, count] : counts) {
      text +=
          fmt::format("{} {}{}", reports::cell_text(count, reports::Unit::Count), to_string(kind),
                      --left == 0 ? ""
                      : left == 1 ? " and "
                                  : ", ");
      kinds += fmt::format("{}{}", kinds.empty() ? "" : ",", to_string(kind));
    }
    return fmt::format("{} events; --kind {} lists them", text, kinds);
  }

  std::span<const Event> events_;
  std::vector<bool> taken_;
  std::unordered_map<Guid, Members> by_node_;
  std::map<size_t, Event> folded_;
};

}  // namespace

std::vector<Event> fold_bursts(std::span<const Event> events) { return Folder(events).run(); }

}  // namespace perfmgr::history
