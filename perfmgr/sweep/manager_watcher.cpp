#include "perfmgr/sweep/manager_watcher.h"

#include <algorithm>

#include "discovery/smp_attributes.h"
#include "perfmgr/mad/attributes.h"
#include "perfmgr/mad/manager_attributes.h"

namespace perfmgr::sweep {
namespace {

constexpr Milliseconds kBetweenRounds{5000};
// Some sites run a manager on every host.
constexpr Milliseconds kForEachManager{100};
// A manager that is busy routing may miss one.
constexpr unsigned kMostMisses = 2;

std::optional<PortKey> find_lid(const Topology& topology, Lid lid) {
  std::optional<PortKey> found;
  for (const Node& node : topology.nodes()) {
    const auto port = std::ranges::find(node.ports, lid, &Port::lid);
    if (port == node.ports.end()) continue;
    found = PortKey{node.guid, node.is_switch() ? uint8_t{0} : port->number};
    if (port->up()) break;  // one that is down may have had the LID before
  }
  return found;
}

}  // namespace

const Port* ManagerWatcher::port_of(PortKey key) const {
  const Node* node = view_.topology()->node(key.node);
  if (!node || node->ports.empty()) return nullptr;
  return key.number == 0 ? &node->ports.front() : node->port(key.number);
}

void ManagerWatcher::take_scan(const Topology& scan) {
  for (auto& [key, candidate] : candidates_) candidate.announced = false;
  for (const PortKey key : scan.manager_ports) candidates_[key].announced = true;
  next_round_ = Instant::min();
}

std::vector<Guid> ManagerWatcher::fallen_silent() const {
  std::vector<Guid> nodes;
  for (const auto& [key, candidate] : candidates_) {
    if (candidate.misses > 0 && candidate.misses <= kMostMisses) nodes.push_back(key.node);
  }
  return nodes;
}

void ManagerWatcher::check(Instant now) {
  if (std::exchange(checking_, true)) return;
  checked_ = true;
  smps_.ask(std::span<const uint8_t>(), mad::SmpAttribute::PortInfo,
            view_.topology()->origin.number, [this, now](const SmpQueue::Answer& answer) {
              checking_ = false;
              if (answer.good()) take_local_port(answer.data(), now);
            });
}

void ManagerWatcher::take_local_port(mad::SmpData port_info, Instant now) {
  const LocalView seen{discovery::decode_port_info(0, port_info, port_info).lid,
                       mad::decode_manager_lid(port_info), mad::decode_manager_sl(port_info)};
  if (local_ && local_->master != seen.master) {
    changed_ = true;
    next_round_ = Instant::min();
  }
  local_ = seen;
  if (!asking_ && now >= next_round_) start_round(now);
}

void ManagerWatcher::start_round(Instant now) {
  if (is_unicast(local_->master)) {
    // A master that no scan has reached is filed under no node, and asked by its LID alone.
    const PortKey key = find_lid(*view_.topology(), local_->master).value_or(PortKey{});
    candidates_[key].manager.lid = local_->master;
    if (key != PortKey{}) candidates_.erase(PortKey{});
  }
  next_round_ =
      now + std::max<Milliseconds>(kBetweenRounds, kForEachManager * std::ssize(candidates_));
  asking_ = true;
  ask(candidates_.begin());
}

// By directed route first, since the managers may have left the LIDs' routes in any state.
void ManagerWatcher::ask(Candidates::iterator next) {
  if (next == candidates_.end()) return finish_round();
  SubnetManager& manager = next->second.manager;
  manager.port = next->first;
  if (const Port* port = port_of(next->first)) manager.lid = port->lid;
  const auto by_lid = [this, next] {
    smps_.ask(next->second.manager.lid, mad::kSmInfo, 0,
              [this, next](const SmpQueue::Answer& answer) { take_answer(next, answer, true); });
  };
  const auto route = view_.routes().to(next->first);
  if (!route) return by_lid();
  smps_.ask(route->hops, mad::kSmInfo, 0, [this, next, by_lid](const SmpQueue::Answer& answer) {
    answer.result == mad::Result::TimedOut ? by_lid() : take_answer(next, answer, false);
  });
}

void ManagerWatcher::take_answer(Candidates::iterator asked, const SmpQueue::Answer& answer,
                                 bool by_lid) {
  Candidate& candidate = asked->second;
  const auto info = answer.good() ? mad::decode_sm_info(answer.data()) : std::nullopt;
  const Port* port = port_of(asked->first);
  const bool other =
      info && by_lid && port && port->guid != Guid{} && port->guid != info->port_guid;
  if (info && !other) {
    candidate.misses = 0;
    candidate.manager.state = info->state;
    candidate.manager.priority = info->priority;
  } else if (++candidate.misses >= kMostMisses || !candidate.manager.answers()) {
    candidate.manager.state = ManagerState::Silent;
    candidate.manager.priority = 0;
  }
  ask(std::next(asked));
}

void ManagerWatcher::finish_round() {
  // A scan may have added one behind the round's back.
  const auto unasked = std::ranges::find_if(candidates_, [](const auto& entry) {
    return entry.second.manager.state == ManagerState::Unknown;
  });
  if (unasked != candidates_.end()) return ask(unasked);
  asking_ = false;
  // A master that has missed a round gets no benefit of the doubt once another has taken over.
  const auto is_doubtful = [](const auto& entry) {
    return entry.second.manager.state == ManagerState::Master && entry.second.misses > 0;
  };
  const auto is_sure = [](const auto& entry) {
    return entry.second.manager.state == ManagerState::Master && entry.second.misses == 0;
  };
  const bool has_master = std::ranges::any_of(candidates_, is_sure);
  SubnetManagers found;
  for (auto entry = candidates_.begin(); entry != candidates_.end();) {
    SubnetManager& manager = entry->second.manager;
    if (has_master && is_doubtful(*entry)) manager.state = ManagerState::Silent;
    const bool named = manager.lid == local_->master;
    if (manager.answers() || (named && !has_master)) found.push_back(manager);
    // A standby that was stopped is asked for a while longer, since most are restarted at once.
    constexpr unsigned kForgottenAfter = 60;
    const bool kept = named || entry->second.announced || entry->second.misses < kForgottenAfter;
    entry = kept ? std::next(entry) : candidates_.erase(entry);
  }
  managers_ = std::move(found);
}

}  // namespace perfmgr::sweep
