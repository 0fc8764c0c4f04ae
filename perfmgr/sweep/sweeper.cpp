#include "perfmgr/sweep/sweeper.h"

namespace perfmgr::sweep {
namespace {

using State = PolledPort::State;

// Once the walk is over, how long screening waits for the last readings.
constexpr Milliseconds kScreenAfter{10};
// Once the walk is over, how long an overdue sweep waits for the last answers.
constexpr Milliseconds kLastAnswers{30};
// How long a sweep that has its readings waits to learn what the links are doing. A look
// that is routed through a dead switch first has to time out.
constexpr Milliseconds kLastLooks{2000};

Time time_of(Instant instant, Time epoch) {
  return epoch + std::chrono::floor<Milliseconds>(instant.time_since_epoch());
}

}  // namespace

Sweeper::Sweeper(const Settings& settings, std::shared_ptr<const Topology> known,
                 const Topology& scan, const Ledger& ledger,
                 std::shared_ptr<const PortFilter> scope)
    : settings_(settings), scope_(std::move(scope)), view_(std::move(known)) {
  roster_.update(*view_.topology(), *scope_);
  for (Device& device : roster_.devices) {
    const bool scanned = device.key.number ? scan.port(device.key) != nullptr
                                           : scan.node(device.key.node) != nullptr;
    if (!scanned) device.doubted = Instant::min();
  }
  for (PolledPort& port : roster_.ports) {
    if (const Tally* tally = ledger.find(port.last.port)) {
      port.last = {tally->port, {}, Instant::min(), tally->present, tally->wide, tally->values};
    }
  }
}

void Sweeper::set_scope(std::shared_ptr<const PortFilter> scope) {
  scope_changed_ |= scope != scope_;
  scope_ = std::move(scope);
}

void Sweeper::refresh(Instant now) {
  const auto change = view_.refresh();
  if (!change && !scope_changed_) return;
  scope_changed_ = false;
  for (const DeviceIndex moved : roster_.update(*view_.topology(), *scope_)) {
    poll_.reset(moved);
    side_polls_.forget(moved);
    roster_.devices[moved].doubted = now;
  }
  poll_.abandon_walk();
  if (!change) return;
  inspector_.retry_blocked();
  for (const Guid node : change->unexplored) inspector_.explore(node);
}

void Sweeper::begin(Instant now, Instant due) {
  refresh(now);
  open_ = true;
  started_ = now;
  due_ = due;
  walked_ = read_ = limit_ = std::nullopt;
  // The rest of the interval is for retries.
  poll_.begin(now, settings_.spread ? (due - now) * 4 / 5 : Instant::duration());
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
  for (DeviceIndex index = 0; index < roster_.devices.size(); ++index) {
    poll_.reset(index);
    roster_.devices[index].doubted = now;
  }
  for (const Ticket& ticket : transactions_.expire(Instant::max())) {
    dispatch(ticket, mad::Result::Refused, {}, now);
  }
}

bool Sweeper::next_request(mad::Request& request, Instant now) {
  if (window_full() || now < throttle_.next_send()) return false;
  const bool allow_doubtful = transactions_.doubtful() < throttle_.doubtful_window();
  Ticket ticket;
  if (!smps_.next_request(request, ticket) &&
      !poll_.next_request(request, ticket, now, transactions_.doubtful()) &&
      !(poll_.walked() && allow_doubtful && side_polls_.next_request(request, ticket, now))) {
    return false;
  }
  transactions_.open(request, ticket, now);
  throttle_.sent(now);
  ++stats_.mads;
  return true;
}

void Sweeper::handle(const mad::Incoming& incoming, Instant now) {
  constexpr size_t kHeaderBytes = 24;
  const auto ticket =
      incoming.length >= kHeaderBytes ? transactions_.close(incoming.mad) : std::nullopt;
  if (!ticket) {
    ++stats_.bad_replies;
    return;
  }
  dispatch(*ticket, mad::judge_reply(incoming, ticket->question), incoming.mad, now);
}

void Sweeper::handle_silence(Instant now) {
  for (const Ticket& ticket : transactions_.expire(now)) {
    dispatch(ticket, mad::Result::TimedOut, {}, now);
  }
}

void Sweeper::dispatch(const Ticket& ticket, mad::Result result, const mad::Mad& reply,
                       Instant now) {
  // Many devices ignore an attribute that they lack, which is nothing to worry an operator with.
  const bool probing = ticket.owner == Ticket::Owner::SidePolls && ticket.doubtful;
  stats_.timeouts += result == mad::Result::TimedOut && !probing;
  stats_.bad_replies += result == mad::Result::Malformed;
  switch (ticket.owner) {
    case Ticket::Owner::Counters:
      return poll_.handle(ticket, result, reply, now);
    case Ticket::Owner::SidePolls:
      return side_polls_.handle(ticket, result, reply, now);
    case Ticket::Owner::Smps:
      return smps_.handle(ticket, result, reply);
  }
}

void Sweeper::read(PortIndex index, Instant now) {
  PolledPort& port = roster_.ports[index];
  port.movement = compare(port.last, port.reading);
  const CounterSet moved = port.movement.grew | port.movement.fell;
  if (moved.has(Counter::LinkDowned) || (!port.up && moved.has(Counter::RcvPackets))) {
    inspector_.look_at(port.reading.port);
  }
  vetting_.judge(index, now);
}

void Sweeper::unanswered(DeviceIndex device) {
  side_polls_.forget(device);
  inspector_.look_for(roster_.devices[device].key);
}

Instant Sweeper::wake_at(Instant now) const {
  Instant wake = std::min(transactions_.next_expiry(), open_ ? close_at() : Instant::max());
  if (awaits_screening()) wake = std::min(wake, *walked_ + kScreenAfter);
  if (window_full()) return wake;
  return std::min(wake, now < throttle_.next_send() ? throttle_.next_send() : poll_.wake_at());
}

bool Sweeper::note_progress(Instant now) {
  if (inspector_.take_manager_change()) {
    for (DeviceIndex index = 0; index < roster_.devices.size(); ++index) vetting_.doubt(index, now);
    return true;
  }
  if (!open_ && inspector_.waits_for_routes()) {
    refresh(now);  // getting round a dead switch can take several new routes
    return !inspector_.idle();
  }
  if (!open_ || !poll_.walked() || stats_.local_port_down || read_) return false;
  if (!walked_) {
    walked_ = now;
    inspector_.patrol();
    vetting_.audit();
    return true;
  }
  if (roster_.pending() == 0) read_ = now;
  if (!awaits_screening() || (!read_ && now < *walked_ + kScreenAfter)) return false;
  vetting_.screen();
  return true;
}

bool Sweeper::awaits_screening() const {
  return open_ && walked_ && !stats_.local_port_down && !vetting_.has_screened();
}

Instant Sweeper::close_at() const {
  if (!walked_) return limit_.value_or(Instant::max());
  const Instant latest = limit_.value_or(std::max(due_, *walked_ + kLastAnswers));
  if (!read_ || roster_.pending() > 0) return latest;
  return inspector_.idle() && vetting_.idle() ? *read_ : std::min(latest, *read_ + kLastLooks);
}

Result Sweeper::close(Instant now, Time epoch) {
  Result result{.number = ++number_, .stats = std::exchange(stats_, {})};
  result.stats.started = time_of(started_, epoch);
  result.stats.took = std::chrono::ceil<Milliseconds>(read_.value_or(now) - started_);
  result.stats.late = walked_.value_or(now) > due_;
  result.stats.window = throttle_.window();
  result.stats.ports_planned = roster_.planned_ports();
  vetting_.end_sweep();
  collect_readings(result, epoch);
  collect_details(result, epoch);
  open_ = false;
  poll_.abandon_walk();
  side_polls_.publish_ticks();
  refresh(now);
  result.topology = view_.topology();
  collect_events(result, now, epoch);
  if (!result.stats.local_port_down) {
    vetting_.settle_doubts();
    side_polls_.schedule();
  }
  return result;
}

void Sweeper::collect_readings(Result& result, Time epoch) {
  result.readings.reserve(roster_.planned_ports());
  for (const Pair& pair : roster_.plan()) {
    for (const PortIndex index : {pair.first, pair.second}) {
      if (index == kNone || roster_.ports[index].state != State::Done) continue;
      Reading& reading = roster_.ports[index].reading;
      reading.time = time_of(reading.instant, epoch);
      result.readings.push_back(reading);
      side_polls_.notice(index);
      vetting_.accept(index);
    }
  }
  result.stats.ports_read = result.readings.size();
}

void Sweeper::collect_details(Result& result, Time epoch) {
  for (SlowReading& read : side_polls_.take_reads()) {
    read.time = time_of(read.instant, epoch);
    result.details.push_back(std::move(read));
  }
}

void Sweeper::collect_events(Result& result, Instant now, Time epoch) {
  for (const PortKey port : vetting_.take_over_line_rate()) {
    const char* detail = "its data counter grew faster than its link can carry";
    result.events.push_back({result.stats.started, EventKind::OverLineRate, port, {}, detail});
  }
  // With our own cable out, nobody else is to blame.
  const Port* own = result.topology->port(result.topology->origin);
  if (result.stats.local_port_down || (own && !own->up())) return;
  silence_.report(roster_, now, time_of(now, epoch), result);
}

}  // namespace perfmgr::sweep
