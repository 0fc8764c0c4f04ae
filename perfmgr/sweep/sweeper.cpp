#include "perfmgr/sweep/sweeper.h"

#include "perfmgr/mad/manager_attributes.h"

namespace perfmgr::sweep {
namespace {

using State = PolledPort::State;

// Once the walk is over, how long screening waits for the last readings.
constexpr Milliseconds kScreenAfter{10};
// Once the walk is over, how long an overdue sweep waits for the last answers.
constexpr Milliseconds kLastAnswers{30};
// How long a sweep that has its readings waits to learn what the links are doing. A check
// that is routed through a dead switch first has to time out.
constexpr Milliseconds kLastChecks{2000};
// Offsets in a directed SMP.
constexpr size_t kHopCount = 7, kInitialPath = 128;

// Whether silence is an answer of its own, and so nothing to worry an operator with: many devices
// ignore an attribute that they lack, and a missing subnet manager or table is reported as such.
bool may_go_unanswered(const RequestTag& tag) {
  return (tag.owner == RequestTag::Owner::Background && tag.probe) ||
         tag.owner == RequestTag::Owner::Routes ||
         tag.question.mad_class == mad::MadClass::SubnetAdministration ||
         (mad::is_smp(tag.question.mad_class) && tag.question.attribute == uint16_t(mad::kSmInfo));
}

// The node that an SMP is for. By LID, only the blocked ones are looked at. 0 if it is not found.
Guid addressee(const mad::Request& request, const Topology& topology, const SmpGuard& guard) {
  if (mad::question_of(request.mad).mad_class == mad::MadClass::LidRoutedSmp) {
    for (const Guid guid : guard.blocked_nodes()) {
      const Node* node = topology.node(guid);
      if (node && node->present && std::ranges::count(node->ports, request.to.lid, &Port::lid)) {
        return guid;
      }
    }
    return {};
  }
  Guid node = topology.origin.node;
  for (size_t hop = 1; hop <= request.mad[kHopCount]; ++hop) {
    const Port* port = topology.port({node, request.mad[kInitialPath + hop]});
    if (!port || !port->far_end) return {};
    node = port->far_end->node;
  }
  return node;
}

Time time_of(Instant instant, Time epoch) {
  return epoch + std::chrono::floor<Milliseconds>(instant.time_since_epoch());
}

}  // namespace

Sweeper::Sweeper(const Settings& settings, std::shared_ptr<const Topology> known,
                 const Topology& scan, const Ledger& ledger,
                 std::shared_ptr<const PortFilter> scope, std::span<const BackgroundQuery> queries)
    : settings_(settings),
      scope_(std::move(scope)),
      view_(std::move(known)),
      background_(queries, settings_, targets_, view_, poll_, transactions_, throttle_) {
  targets_.update(*view_.topology(), *scope_);
  levels_.targets_changed();
  managers_.take_scan(scan);
  confirm_unscanned(scan, Instant::min());
  for (PolledPort& port : targets_.ports) {
    if (const Tally* tally = ledger.find(port.last.port)) {
      port.last = {tally->port, {}, Instant::min(), tally->present, tally->wide, tally->values};
      for (const Counter counter : (kMayBeDead & tally->wide)) {
        if (tally->totals[counter] > 0) port.counting_wide.add(counter);
      }
    }
  }
}

void Sweeper::confirm_unscanned(const Topology& scan, Instant now) {
  for (DeviceIndex index = 0; index < targets_.devices.size(); ++index) {
    const PortKey key = targets_.devices[index].key;
    const bool scanned = key.number ? scan.port(key) != nullptr : scan.node(key.node) != nullptr;
    if (!scanned) verifier_.require_confirmation(index, now);
  }
}

void Sweeper::await_scan() {
  awaits_scan_ = true;
  throttle_.set_beside_scan(true);
}

void Sweeper::take_scan(Topology scan, Instant now) {
  awaits_scan_ = false;
  throttle_.set_beside_scan(false);
  waited_for_scan_ = now - read_.value_or(now);
  due_ += now - started_;  // the interval is for the sweep alone
  confirm_unscanned(scan, now);
  view_.scan_started();
  view_.scan_ended(std::move(scan));
  const auto before = view_.topology();
  refresh(now);
  managers_.check(now);
  read_.reset();
  if (!open_ || view_.topology() == before) return;
  walked_.reset();
  poll_.begin(now, {});
  poll_.make_last();
}

void Sweeper::set_scope(std::shared_ptr<const PortFilter> scope) {
  scope_changed_ |= scope != scope_;
  scope_ = std::move(scope);
}

void Sweeper::refresh(Instant now) {
  if (view_.unmerged_scan()) managers_.take_scan(*view_.unmerged_scan());
  const auto change = view_.refresh();
  if (!change && !scope_changed_) return;
  scope_changed_ = false;
  for (const DeviceIndex moved : targets_.update(*view_.topology(), *scope_)) {
    poll_.reset(moved);
    background_.forget(moved);
    targets_.devices[moved].unconfirmed_since = now;
  }
  levels_.targets_changed();
  poll_.abandon_walk();
  if (!change) return;
  if (change->cabling) fabric_changed(now);
  if (number_ > 0) routes_.follow(scope_, now);
  link_checker_.retry_blocked();
  for (const Guid node : change->unexplored) link_checker_.explore(node);
}

void Sweeper::fabric_changed(Instant now) {
  background_.fabric_changed(now);
  levels_.fabric_changed(now);
}

void Sweeper::begin(Instant now, Instant due) {
  refresh(now);
  if (!managers_.has_checked()) managers_.check(now);
  open_ = true;
  started_ = now;
  due_ = due;
  walked_ = read_ = limit_ = std::nullopt;
  // The rest of the interval is for retries.
  poll_.begin(now, settings_.spread ? (due - now) * 4 / 5 : Instant::duration());
}

void Sweeper::read_every_port() {
  limit_ = Instant::max();
  poll_.make_last();
}

void Sweeper::finish_by(Instant limit) {
  limit_ = std::min(limit, limit_.value_or(limit));
  poll_.hurry();
}

void Sweeper::lose_local_port(Instant now) {
  if (open_) {
    stats_.local_port_down = true;
    limit_ = now;
  }
  poll_.abandon_walk();
  routes_.set_blocked(true, now);
  for (DeviceIndex index = 0; index < targets_.devices.size(); ++index) {
    poll_.reset(index);
    targets_.devices[index].unconfirmed_since = now;
  }
  for (const RequestTag& tag : transactions_.expire(Instant::max())) {
    dispatch(tag, mad::Result::Refused, {}, now);
  }
}

bool Sweeper::next_request(mad::Request& request, Instant now) {
  if (window_full() || now < throttle_.next_send()) return false;
  for (RequestTag tag; next_in_lanes(request, tag, now);) {
    transactions_.open(request, tag, now);
    if (may_send(request, now)) {
      throttle_.sent(now);
      ++stats_.mads;
      return true;
    }
    dispatch(*transactions_.close(request.mad), mad::Result::Refused, {}, now);
  }
  return false;
}

// The lanes, highest first: confirmations and link checks, counters, background queries, routes.
bool Sweeper::next_in_lanes(mad::Request& request, RequestTag& tag, Instant now) {
  levels_.tend(now);
  if (transactions_.smps() < settings_.max_smps && smps_.next_request(request, tag)) return true;
  if (levels_.holds_queries()) return false;
  if (poll_.next_request(request, tag, now, transactions_.probes())) return true;
  if (!poll_.walked()) return false;
  // Half of the SMPs are left for confirmations, which readings wait for.
  const bool has_room = transactions_.smps() < std::max(1U, settings_.max_smps / 2);
  return background_.next_request(request, tag, now) ||
         (has_room && routes_.next_request(request, tag, now));
}

bool Sweeper::may_send(const mad::Request& request, Instant now) {
  const mad::Question question = mad::question_of(request.mad);
  if (!mad::is_smp(question.mad_class) || !guard_.blocks_any()) return true;
  constexpr mad::Question kProbe{mad::MadClass::LidRoutedSmp,
                                 uint16_t(mad::SmpAttribute::NodeInfo)};
  const Port* own = view_.topology()->port(view_.topology()->origin);
  const Guid node = guard_.blocks_all() ? Guid{} : addressee(request, *view_.topology(), guard_);
  return guard_.admits(node, question == kProbe && !(own && own->lid == request.to.lid), now);
}

void Sweeper::handle(const mad::Incoming& incoming, Instant now) {
  constexpr size_t kHeaderBytes = 24;
  const auto tag =
      incoming.length >= kHeaderBytes ? transactions_.close(incoming.mad) : std::nullopt;
  if (!tag) {
    ++stats_.bad_replies;
    return;
  }
  dispatch(*tag, mad::judge_reply(incoming, tag->question), incoming.mad, now);
}

void Sweeper::handle_silence(Instant now) {
  for (const RequestTag& tag : transactions_.expire(now)) {
    dispatch(tag, mad::Result::TimedOut, {}, now);
  }
}

void Sweeper::dispatch(const RequestTag& tag, mad::Result result, const mad::Mad& reply,
                       Instant now) {
  stats_.timeouts += result == mad::Result::TimedOut && !may_go_unanswered(tag);
  stats_.bad_replies += result == mad::Result::Malformed;
  switch (tag.owner) {
    case RequestTag::Owner::Counters:
      poll_.handle(tag, result, reply, now);
      return background_.resume(targets_.ports[tag.index].device);
    case RequestTag::Owner::Background:
      return background_.handle(tag, result, reply, now);
    case RequestTag::Owner::Routes:
      return routes_.handle(tag, result, reply, now);
    case RequestTag::Owner::Smps: {
      if (result == mad::Result::Good && tag.question.mad_class == mad::MadClass::DirectedSmp &&
          reply[kHopCount] > 0) {
        guard_.answered();
      }
      const bool was_confirming = !verifier_.idle();
      smps_.handle(tag, result, reply);
      if (was_confirming && verifier_.idle()) background_.resume_all();
    }
  }
}

void Sweeper::read(PortIndex index, Instant now) {
  PolledPort& port = targets_.ports[index];
  port.movement = compare(port.last, port.reading);
  const CounterSet moved = port.movement.grew | port.movement.fell;
  if (moved.has(Counter::LinkDowned) || (!port.up && moved.has(Counter::RcvPackets))) {
    link_checker_.check_link(port.reading.port);
  }
  verifier_.verify(index, now);
}

void Sweeper::unanswered(DeviceIndex device) {
  background_.forget(device);
  link_checker_.check_device(targets_.devices[device].key);
}

Instant Sweeper::wake_at(Instant now) const {
  Instant wake = std::min(transactions_.next_expiry(), open_ ? close_at() : Instant::max());
  if (awaits_screening()) wake = std::min(wake, *walked_ + kScreenAfter);
  if (window_full()) return wake;
  if (now < throttle_.next_send()) return std::min(wake, throttle_.next_send());
  if (levels_.holds_queries()) return wake;
  return std::min({wake, poll_.wake_at(), background_.wake_at(now), routes_.wake_at(now)});
}

bool Sweeper::note_progress(Instant now) {
  const bool unblocked = std::exchange(was_blocked_, guard_.blocks_all()) && !guard_.blocks_all();
  if (managers_.take_change() || unblocked) {
    for (DeviceIndex index = 0; index < targets_.devices.size(); ++index)
      verifier_.require_confirmation(index, now);
    fabric_changed(now);
    routes_.expect_reroute(now);
    link_checker_.retry_blocked();
    return true;
  }
  if (!open_ && link_checker_.waits_for_routes()) {
    refresh(now);  // getting round a dead switch can take several new routes
    return !link_checker_.idle();
  }
  if (!open_ || !poll_.walked() || stats_.local_port_down || read_) return false;
  if (!walked_) {
    walked_ = now;
    link_checker_.check_next_links();
    managers_.check(now);
    // A manager that has stopped answering may be alive behind an M_Key.
    for (const Guid node : managers_.fallen_silent()) verifier_.confirm_node(node);
    verifier_.confirm_next_devices();
    return true;
  }
  if (targets_.pending() == 0) read_ = now;
  if (!awaits_screening() || (!read_ && now < *walked_ + kScreenAfter)) return false;
  verifier_.screen();
  return true;
}

bool Sweeper::awaits_screening() const {
  return open_ && walked_ && !stats_.local_port_down && !verifier_.has_screened();
}

Instant Sweeper::close_at() const {
  if (awaits_scan_) return Instant::max();
  if (!walked_) return limit_.value_or(Instant::max());
  const Instant latest = limit_.value_or(std::max(due_, *walked_ + kLastAnswers));
  if (!read_ || targets_.pending() > 0) return latest;
  const bool idle = link_checker_.idle() && verifier_.idle() && !managers_.checking_local_port();
  return idle ? *read_ : std::min(latest, *read_ + kLastChecks);
}

Result Sweeper::close(Instant now, Time epoch) {
  Result result{.number = ++number_, .stats = std::exchange(stats_, {})};
  result.stats.started = time_of(started_, epoch);
  result.stats.took = std::chrono::ceil<Milliseconds>(read_.value_or(now) - started_ -
                                                      std::exchange(waited_for_scan_, {}));
  result.stats.late = walked_.value_or(now) > due_;
  result.stats.window = throttle_.window();
  result.stats.ports_planned = targets_.planned_ports();
  verifier_.end_sweep();
  collect_readings(result, epoch);
  collect_answers(result, epoch);
  open_ = false;
  poll_.abandon_walk();
  if (number_ == 1) routes_.follow(scope_, started_);  // so that no sweep is older than the routes
  refresh(now);
  result.topology = view_.topology();
  collect_events(result, now, epoch);
  follow_routes(result, now);
  result.routes = routes_.take_state(epoch);
  if (!result.stats.local_port_down) {
    for (const PortKey port : managers_.ports()) {
      const DeviceIndex device = port.number ? targets_.find_device(port) : kNone;
      if (device != kNone) targets_.devices[device].beside_manager = true;
    }
    verifier_.confirm_remaining();
    background_.schedule(now);
  }
  return result;
}

// The subnet manager may route over a new cable minutes before a scan finds it.
void Sweeper::set_suspect_routes(std::span<const RouteEntry> entries) {
  for (const PortKey exit : routes_.set_suspects(entries)) link_checker_.check_link(exit);
}

void Sweeper::follow_routes(const Result& result, Instant now) {
  routes_.follow(scope_, now);
  routes_.set_blocked(result.stats.local_port_down || result.smps_ignored, now);
  const auto has = [&](ManagerState state) {
    return std::ranges::count(*result.managers, state, &SubnetManager::state) > 0;
  };
  // A manager that has restarted keeps its LID, so the local port does not show it.
  if (!result.managers) return;
  const bool has_master = has(ManagerState::Master);
  const bool is_back = !std::exchange(had_master_, has_master) && has_master;
  if (is_back || (!has_master && has(ManagerState::Discovering))) routes_.expect_reroute(now);
}

void Sweeper::ask_remaining_queries(Instant now) {
  background_.schedule_all(now);
  routes_.finish(now);
}

void Sweeper::collect_remaining_answers(Result& result, Time epoch) {
  collect_answers(result, epoch);
  result.routes = routes_.take_state(epoch);
}

void Sweeper::collect_readings(Result& result, Time epoch) {
  result.readings.reserve(targets_.planned_ports());
  for (const Pair& pair : targets_.plan()) {
    for (const PortIndex index : {pair.first, pair.second}) {
      if (index == kNone || targets_.ports[index].state != State::Done) continue;
      Reading& reading = targets_.ports[index].reading;
      reading.time = time_of(reading.instant, epoch);
      result.readings.push_back(reading);
      background_.notice(index);
      verifier_.accept(index);
    }
  }
  result.stats.ports_read = result.readings.size();
}

void Sweeper::collect_answers(Result& result, Time epoch) {
  result.smps_ignored = guard_.blocks_all();
  result.managers = managers_.managers();
  result.ignoring_smps = guard_.blocked_nodes();
  if (result.managers) {
    for (SubnetManager& manager : *result.managers) {
      if (result.stats.local_port_down || guard_.blocks(manager.port.node)) {
        manager.state = ManagerState::Unknown;
      }
    }
  }
  const size_t earlier_ticks = ticks_.size();
  for (Answer& answer : background_.take_answers()) {
    if (auto* reading = std::get_if<SlowReading>(&answer)) {
      reading->time = time_of(reading->instant, epoch);
      result.details.push_back(std::move(*reading));
    } else {
      ticks_.push_back(std::get<WaitTick>(answer));
    }
  }
  // Each new topology costs a copy, a plan and new names, so ticks wait while many more are coming.
  if (ticks_.size() - earlier_ticks >= kTicksPerSweep / 2) return;
  for (const WaitTick& found : std::exchange(ticks_, {})) view_.saw_tick(found.node, found.tick);
}

void Sweeper::collect_events(Result& result, Instant now, Time epoch) {
  for (const PortKey port : verifier_.take_over_line_rate()) {
    const char* detail = "its data counter grew faster than its link can carry";
    result.events.push_back({result.stats.started, EventKind::OverLineRate, port, {}, detail});
  }
  // While our own link is down, no other device counts as silent.
  const Port* own = result.topology->port(result.topology->origin);
  if (result.stats.local_port_down || (own && !own->up())) return;
  silence_.report(targets_, now, time_of(now, epoch), result);
}

}  // namespace perfmgr::sweep
