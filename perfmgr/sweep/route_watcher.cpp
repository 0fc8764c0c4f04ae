#include "perfmgr/sweep/route_watcher.h"

#include <algorithm>
#include <utility>

#include "fabric/cable.h"

namespace perfmgr::sweep {
namespace {

using namespace std::chrono_literals;
using LidUse = SettledRoutes::LidUse;

// Two readings of 1,440 switches with 11,500 LIDs then take nine minutes.
constexpr Milliseconds kBetweenSmps = 1ms;
// What a sweep kept from being sent may go after it.
constexpr Milliseconds kLongestCatchUp = 1s;
constexpr unsigned kMostVisits = 2;

// A manager's time to route grows with the fabric, and so does the cost of a round of samples.
constexpr Milliseconds kLeastSettling = 5s, kSettlingPerSwitch = 20ms;
constexpr Milliseconds kLeastBetweenSamples = 10s, kSamplingPerSwitch = 20ms;
constexpr Milliseconds kBetweenReadings = 2s;
// While a link flaps, each reading that it interrupts lengthens the wait, up to this many times.
constexpr unsigned kLongestSettling = 12;
// How long after a port came or went its routes may change without that being a reroute.
constexpr Milliseconds kLidSettling = 5min;
// How often the routes to such ports may differ again before the rest stops waiting for them.
constexpr unsigned kMostExtraRounds = 3;

constexpr size_t kMostSuspectBlocks = 4;
// In one reading of all tables, for a run that is about to end.
constexpr size_t kMostBlocksAtEnd = 10'000;

uint64_t link_hash(const Node& node, const Port& port) {
  return stable_hash({node.guid, port.number}) * (2 * uint64_t(port.state) + 1) ^
         stable_hash(port.far_end.value_or(PortKey{})) >> 1;
}

}  // namespace

bool RouteWatcher::is_enabled() const { return activity() >= RouteActivity::Waiting; }

RouteActivity RouteWatcher::activity() const {
  if (!settings_.routes) return RouteActivity::Off;
  if (scope_ && scope_->shard.number != 1) return RouteActivity::OtherShard;
  if (too_large_) return RouteActivity::TooLarge;
  if (blocked_ || !topology_) return RouteActivity::Blocked;
  if (settled_ && !outdated_) return RouteActivity::Checking;
  return now_ < quiet_until_ ? RouteActivity::Waiting : RouteActivity::Reading;
}

void RouteWatcher::follow(const std::shared_ptr<const PortFilter>& scope, Instant now) {
  now_ = now;
  if (!settings_.routes || scope->shard.number != 1) {
    // It starts afresh if it is turned on again.
    abandon_round();
    switches_.clear();
    settled_.reset();
    topology_.reset();
    scope_ = scope;
    return;
  }
  if (topology_ == view_.topology() && scope_ == scope) return;
  scope_ = scope;
  if (!topology_) unreported_ = now;
  follow_switches(*view_.topology());
  follow_lids(*view_.topology(), now);
  topology_ = view_.topology();
}

void RouteWatcher::follow_switches(const Topology& topology) {
  uint64_t trunks = 0;
  std::set<Guid> wanted;
  for (const Node& node : topology.nodes()) {
    if (!node.is_switch() || !node.present || node.ports.empty()) continue;
    // One that is new waits until it is known not to be excluded.
    if (!scope_->excluded.contains({node.guid, 0}) &&
        (!scope_->judged || scope_->judged->node(node.guid))) {
      wanted.insert(node.guid);
      trunks += stable_hash({node.guid, 0});
    }
    for (const Port& port : node.ports) {
      const Node* far = port.up() && port.far_end ? topology.node(port.far_end->node) : nullptr;
      if (far && far->is_switch()) trunks += link_hash(node, port);
    }
  }
  if (std::exchange(trunks_, trunks) != trunks && topology_) expect_reroute(now_);
  std::erase_if(switches_, [&](const auto& entry) { return !wanted.contains(entry.first); });
  for (const Guid node : wanted) switches_.try_emplace(node);
}

void RouteWatcher::follow_lids(const Topology& topology, Instant now) {
  std::vector<uint32_t> owners(owners_.size());
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) {
      if (!node.present || port.state != PortState::Active || !is_unicast(port.lid)) continue;
      const size_t end = raw(port.lid) + (size_t{1} << port.lmc);
      owners.resize(std::max(owners.size(), end));
      const uint64_t owner = node.is_switch() ? stable_hash({node.guid, 0}) : link_hash(node, port);
      for (size_t lid = raw(port.lid); lid < end; ++lid) owners[lid] = uint32_t(owner) | 1;
    }
  }
  owners_.resize(owners.size());
  for (size_t lid = 0; lid < owners.size() && topology_; ++lid) {
    if (owners[lid] == owners_[lid]) continue;
    // Hosts that flap, or boot one after another, must not stop the reading for good.
    if (changed_lids_.insert_or_assign(lid, now).second && now >= quiet_until_ + settling_time()) {
      quiet_until_ = now + settling_time();
    }
    wanted_blocks_.insert(lid / kLidsPerBlock);
    if (!unreported_) unreported_ = now;
  }
  owners_ = std::move(owners);
}

LidUse RouteWatcher::use_of(size_t lid) const {
  if (lid >= owners_.size() || owners_[lid] == 0) return LidUse::Unused;
  return changed_lids_.contains(lid) ? LidUse::Changing : LidUse::Steady;
}

Milliseconds RouteWatcher::settling_time() const {
  return kLeastSettling + kSettlingPerSwitch * std::ssize(switches_);
}

void RouteWatcher::expect_reroute(Instant now) {
  for (auto& [node, state] : switches_) {
    state.backoff = {};
    state.by_lid = true;
  }
  wait_for_reroute(now);
}

void RouteWatcher::wait_for_reroute(Instant now) {
  if (now >= quiet_until_) interruptions_ = std::min(interruptions_ + 1, kLongestSettling);
  abandon_round();
  withdrawn_lids_.clear();
  for (auto& [node, state] : switches_) state.fresh = state.confirmed = false;
  next_round_ = quiet_until_ = now + settling_time() * std::max(interruptions_, 1U);
  unreported_ = now;
  if (!outdated_) outdated_ = now;
}

void RouteWatcher::abandon_round() {
  smps_.cancel();
  round_.clear();
  in_round_ = false;
  visits_ = 0;
}

void RouteWatcher::set_blocked(bool blocked, Instant now) {
  if (std::exchange(blocked_, blocked) != blocked) expect_reroute(now);
}

std::vector<PortKey> RouteWatcher::set_suspects(std::span<const RouteEntry> entries) {
  std::vector<PortKey> exits;
  if (std::ranges::equal(entries, suspects_)) return exits;
  suspects_.assign(entries.begin(), entries.end());
  for (const RouteEntry& entry : entries) {
    const auto found = switches_.find(entry.node);
    if (found == switches_.end() || !found->second.table) continue;
    const uint8_t port = found->second.table->port_to(entry.lid).value_or(0);
    if (port > 0 && port <= topology_->node(entry.node)->port_count) {
      exits.push_back({entry.node, port});
    }
  }
  return exits;
}

void RouteWatcher::finish(Instant now) {
  const size_t blocks = switches_.size() * (owners_.size() / kLidsPerBlock + 1);
  too_large_ = activity() == RouteActivity::Reading && blocks > kMostBlocksAtEnd;
  finishing_ = now >= quiet_until_ && blocks <= kMostBlocksAtEnd;
}

bool RouteWatcher::next_request(mad::Request& request, RequestTag& tag, Instant now) {
  now_ = now;
  if (!is_enabled() || now < quiet_until_ || (now < next_send_ && !finishing_)) return false;
  if (!in_round_ && (finishing_ ? !idle() : now >= next_round_)) start_round();
  if (!smps_.next_request(request, tag)) return false;
  next_send_ = std::max(next_send_, now - kLongestCatchUp) + kBetweenSmps;
  return true;
}

void RouteWatcher::handle(const RequestTag& tag, mad::Result result, const mad::Mad& reply,
                          Instant now) {
  now_ = now;
  smps_.handle(tag, result, reply);
}

Instant RouteWatcher::wake_at(Instant now) const {
  const Instant wake = std::max({quiet_until_, next_send_, in_round_ ? now : next_round_});
  return is_enabled() && wake > now ? wake : Instant::max();
}

void RouteWatcher::start_round() {
  in_round_ = true;
  round_started_ = now_;
  ++rounds_;
  for (const auto& [node, state] : switches_) {
    if (state.backoff.allows(now_)) round_.push_back(node);
  }
  round_blocks_.assign(wanted_blocks_.begin(), wanted_blocks_.end());
  wanted_blocks_.clear();
  start_visits();
}

void RouteWatcher::start_visits() {
  while (!round_.empty() && visits_ < kMostVisits) {
    const Guid node = round_.back();
    round_.pop_back();
    visit(node, switches_.at(node), round_.size());
  }
  if (in_round_ && visits_ == 0) end_round();
}

void RouteWatcher::visit(Guid node, Switch& state, size_t position) {
  const Port& port = topology_->node(node)->ports.front();
  auto path = view_.routes().to({node, port.number});
  if (!path) return take_table(state, {mad::Result::Refused}, true, differences_);
  TableQuery query{
      .node = node, .hops = std::move(path->hops), .known = state.table, .top = state.top};
  if (state.by_lid && is_unicast(port.lid)) query.lid = port.lid;
  const bool whole = !state.confirmed;
  if (!whole) {
    // Each switch is at another block, so that a round samples all LIDs as well as all switches.
    const size_t sample = (rounds_ + position) % (state.top / kLidsPerBlock + 1);
    std::vector<uint16_t>& blocks = query.blocks.emplace(round_blocks_);
    for (const RouteEntry& entry : suspects_) {
      if (entry.node == node && blocks.size() < round_blocks_.size() + kMostSuspectBlocks) {
        blocks.push_back(raw(entry.lid) / kLidsPerBlock);
      }
    }
    blocks.push_back(sample);
    std::ranges::sort(blocks);
    query.reads_top = sample == 0 || blocks.size() > 1;
  }
  ++visits_;
  read_table(smps_, std::move(query),
             [this, &state, whole, differences = differences_](const TableAnswer& answer) {
               --visits_;
               take_table(state, answer, whole, differences);
               start_visits();
             });
}

// `differences` is their count when the visit began.
void RouteWatcher::take_table(Switch& state, const TableAnswer& answer, bool whole,
                              uint64_t differences) {
  if (!answer.table) {
    constexpr unsigned kProbes = 2;
    state.confirmed = false;
    state.backoff.failed(answer.result, kProbes, now_);
    if (state.backoff.allows(now_) || !state.table) return;
  } else {
    state.backoff.answered();
    state.top = answer.top;
    state.by_lid = answer.by_lid;
  }
  const auto before = std::exchange(state.table, answer.table);
  const bool was_fresh = std::exchange(state.fresh, true);
  if (before != answer.table && !unreported_) unreported_ = now_;
  if (!before || !answer.table) return;
  if (before == answer.table || !is_rerouted(*before, *answer.table)) {
    if (whole) state.confirmed = differences == differences_;
  } else if (was_fresh) {
    wait_for_reroute(now_);
  } else {
    // It may have changed just now, after others were read.
    ++differences_;
    for (auto& [node, other] : switches_) other.confirmed = false;
  }
}

// Whether they differ by more than the routes to ports that come and go. Those are read again.
bool RouteWatcher::is_rerouted(const ForwardingTable& before, const ForwardingTable& after) {
  for (size_t lid = 0; lid < std::max(before.ports.size(), after.ports.size()); ++lid) {
    if (before.port_to(Lid(lid)) == after.port_to(Lid(lid))) continue;
    if (use_of(lid) == LidUse::Steady) {
      if (after.port_to(Lid(lid))) return true;
      withdrawn_lids_.emplace(lid, now_);
    }
    wanted_blocks_.insert(lid / kLidsPerBlock);
  }
  return false;
}

// The manager learns that a host has gone before we do. If the next sweep does not show that, the
// route was lost in a reroute.
bool RouteWatcher::awaits_withdrawals() {
  std::erase_if(withdrawn_lids_,
                [&](const auto& entry) { return use_of(entry.first) != LidUse::Steady; });
  if (withdrawn_lids_.empty()) return false;
  Instant first = now_;
  for (const auto& [lid, when] : withdrawn_lids_) first = std::min(first, when);
  in_round_ = false;
  next_round_ = first + settings_.interval + kLeastSettling;
  if (now_ >= next_round_) wait_for_reroute(now_);
  return true;
}

void RouteWatcher::end_round() {
  if (awaits_withdrawals()) return;
  const bool unconfirmed = std::ranges::any_of(switches_, [&](const auto& entry) {
    return !entry.second.confirmed && entry.second.backoff.allows(now_);
  });
  if (unconfirmed || (!wanted_blocks_.empty() && extra_rounds_++ < kMostExtraRounds)) {
    in_round_ = false;
    next_round_ = now_ + kBetweenReadings;
    return;
  }
  if (unreported_) find_dropped_adapters();
  if (visits_ == 0) end_checks();
}

// A manager withdraws the routes to an adapter that hangs with its link up, or whose switch does,
// or whose link another shard has seen go down. That is no fault of the routes. So one that its own
// switch has no route to is asked for its GUID.
void RouteWatcher::find_dropped_adapters() {
  dropped_.clear();
  std::vector<PortKey> unrouted;
  for (const auto& [node, state] : switches_) {
    for (const Port& port : topology_->node(node)->ports) {
      const auto far = far_end_of(*topology_, CableEnd{topology_->node(node), &port});
      if (!far || far->node->is_switch() || far->port->state != PortState::Active) continue;
      if (state.table && state.table->port_to(far->port->lid)) continue;
      (state.table && view_.routes().to(far->key()) ? unrouted : dropped_).push_back(far->key());
    }
  }
  // Each silence takes several timeouts. So of many, a sample is asked, and speaks for the rest.
  constexpr size_t kMostAsked = 128;
  struct Poll {
    std::vector<PortKey> unasked;
    int silent_less_answering = 0;
  };
  const auto poll = std::make_shared<Poll>();
  for (size_t i = 0; i < unrouted.size(); ++i) {
    const PortKey key = unrouted[i];
    if (i % (unrouted.size() / kMostAsked + 1) != 0) {
      poll->unasked.push_back(key);
      continue;
    }
    ++visits_;
    smps_.ask(view_.routes().to(key)->hops, mad::SmpAttribute::NodeInfo, 0,
              [this, key, poll](const SmpQueue::Answer& answer) {
                if (!answer.good()) dropped_.push_back(key);
                poll->silent_less_answering += answer.good() ? -1 : 1;
                if (--visits_ > 0) return;
                if (poll->silent_less_answering > 0) {
                  dropped_.insert(dropped_.end(), poll->unasked.begin(), poll->unasked.end());
                }
                end_checks();
              });
  }
}

void RouteWatcher::end_checks() {
  in_round_ = false;
  if (unreported_) settle();
  checked_ = now_;
  interruptions_ = extra_rounds_ = 0;
  std::erase_if(changed_lids_,
                [&](const auto& entry) { return entry.second + kLidSettling < round_started_; });
  if (!wanted_blocks_.empty()) unreported_ = now_;
  next_round_ = now_ + std::max({kLeastBetweenSamples, settings_.interval,
                                 Milliseconds(kSamplingPerSwitch * std::ssize(switches_))});
}

void RouteWatcher::settle() {
  SettledRoutes routes{.topology = topology_};
  for (const Node& node : topology_->nodes()) {
    if (node.is_switch() && node.present) routes.tables[node.guid] = nullptr;
  }
  for (const auto& [node, state] : switches_) routes.tables[node] = state.table;
  for (size_t lid = 0; lid < owners_.size(); ++lid) routes.lids.push_back(use_of(lid));
  if (!dropped_.empty()) {
    Topology answering = *topology_;
    for (const PortKey key : dropped_) {
      Port& port = *answering.port(key);
      port.state = PortState::Down;
      const size_t end = std::min(routes.lids.size(), raw(port.lid) + (size_t{1} << port.lmc));
      for (size_t lid = raw(port.lid); lid < end; ++lid) routes.lids[lid] = LidUse::Unused;
    }
    routes.topology = std::make_shared<const Topology>(std::move(answering));
  }
  settled_ = std::make_shared<const SettledRoutes>(std::move(routes));
  since_ = *std::exchange(unreported_, {});
  outdated_.reset();
}

RouteState RouteWatcher::take_state(Time epoch) {
  const auto time_of = [&](Instant instant) {
    return epoch + std::chrono::floor<Milliseconds>(instant.time_since_epoch());
  };
  size_t readings = 0;  // of the two that each table needs
  for (const auto& [node, state] : switches_) readings += state.fresh + state.confirmed;
  RouteState state{.activity = activity(),
                   .percent_read = uint8_t(50 * readings / std::max<size_t>(switches_.size(), 1)),
                   .settled = settled_,
                   .since = time_of(since_),
                   .checked = time_of(checked_)};
  if (outdated_) {
    state.outdated = time_of(*outdated_);
    settled_.reset();  // or the old tables would take memory beside the new
  }
  return state;
}

}  // namespace perfmgr::sweep
