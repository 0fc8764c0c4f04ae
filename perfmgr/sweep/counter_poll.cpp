#include "perfmgr/sweep/counter_poll.h"

#include <algorithm>

#include "perfmgr/sweep/narrow_twins.h"

namespace perfmgr::sweep {
namespace {

using State = PolledPort::State;

// How long the walk waits for a full device, to read the ends of a link together.
constexpr Milliseconds kWaitForPair{3};
constexpr Milliseconds kPause{10};
constexpr Milliseconds kLongestBackoff{60'000};
// The longest that an adapter's first symbol error may go unseen, unless the interval is longer.
constexpr Milliseconds kBetweenQuietTwins{10'000};
// Being busy or redirecting is not a loss, so it gets this many tries beyond the usual.
constexpr unsigned kExtraTries = 8;

PmaAttribute attribute_of(const RequestTag& tag) { return PmaAttribute{tag.question.attribute}; }

bool is_ready(const Device& device) {
  return device.capabilities && device.misses == 0 && !device.paused &&
         device.first_queued == kNone;
}

}  // namespace

void CounterPoll::begin(Instant now, Instant::duration spread) {
  cursor_ = 0;
  started_ = now;
  spread_ = spread;
  twin_turns_ = std::max<size_t>(1, kBetweenQuietTwins / settings_.interval);
  ++walks_;
}

bool CounterPoll::next_request(mad::Request& request, RequestTag& tag, Instant now,
                               size_t probes_in_flight) {
  for (; !paused_.empty() && paused_.front().first <= now; paused_.pop_front()) {
    targets_.devices[paused_.front().second].paused = false;
    offer(paused_.front().second);
  }
  cursor_waits_until_ = Instant::max();
  // Probes of silent devices get half of it, so that a live device's retry never waits for them.
  const size_t share = throttle_.probe_window();
  // Walking on may have queued work, so the lists get a second look.
  const auto from_lists = [&] {
    return next_from(ready_, request, tag, now) ||
           (probes_in_flight < share && next_from(to_retry_, request, tag, now)) ||
           (2 * probes_in_flight < share && next_from(to_probe_, request, tag, now));
  };
  return from_lists() || next_from_plan(request, tag, now) || from_lists();
}

Instant CounterPoll::wake_at() const {
  return std::min(cursor_waits_until_, paused_.empty() ? Instant::max() : paused_.front().first);
}

Instant CounterPoll::ready_at(PortIndex port) const {
  if (port == kNone) return Instant::min();
  const Device& device = targets_.devices[targets_.ports[port].device];
  return is_ready(device) && !has_room(device) ? device.last_sent + kWaitForPair : Instant::min();
}

bool CounterPoll::next_from_plan(mad::Request& request, RequestTag& tag, Instant now) {
  const std::vector<Pair>& plan = targets_.plan();
  while (!walked()) {
    const Pair pair = plan[cursor_ / 2];
    if (cursor_ % 2 == 0) {
      const Instant turn = started_ + spread_ / int64_t(plan.size()) * int64_t(cursor_ / 2);
      const Instant ready = std::max({turn, ready_at(pair.first), ready_at(pair.second)});
      if (ready > now) {
        cursor_waits_until_ = ready;
        return false;
      }
    }
    const PortIndex index = cursor_++ % 2 == 0 ? pair.first : pair.second;
    if (index == kNone || targets_.ports[index].state != State::Idle) continue;
    PolledPort& port = targets_.ports[index];
    Device& device = targets_.devices[port.device];
    port.reading.present = port.reading.wide = {};
    port.tries = 0;
    if (is_ready(device) && has_room(device)) {
      ask(index, request, tag, now);
      return true;
    }
    if (device.given_up) {
      if (now >= device.next_probe) offer(port.device);
    } else {
      enqueue(index);
      if (next_from(ready_, request, tag, now)) return true;
    }
  }
  return false;
}

bool CounterPoll::next_from(std::deque<DeviceIndex>& list, mad::Request& request, RequestTag& tag,
                            Instant now) {
  while (!list.empty()) {
    const DeviceIndex index = list.front();
    list.pop_front();
    Device& device = targets_.devices[index];
    device.listed = false;
    if (!is_unicast(device.lid) || device.paused || device.asking_capabilities || !has_room(device))
      continue;
    if (device.given_up ? now < device.next_probe : device.first_queued == kNone) continue;
    if (device.capabilities) {
      ask(dequeue(device), request, tag, now);
      offer(index);
    } else {
      mad::make_get(request.mad, PmaAttribute::ClassPortInfo, 0);
      address(device, request, now);
      device.asking_capabilities = true;
      tag = {RequestTag::Owner::Counters, device.epoch, device.misses, device.misses > 0,
             device.ports.front()};
    }
    return true;
  }
  return false;
}

// Where a port takes two MADs they go one after the other, so a silent device costs one timeout.
void CounterPoll::ask(PortIndex index, mad::Request& request, RequestTag& tag, Instant now) {
  PolledPort& port = targets_.ports[index];
  Device& device = targets_.devices[port.device];
  const bool wide = !(device.capabilities->wide - port.reading.present).empty();
  mad::make_get(request.mad, wide ? PmaAttribute::PortCountersExtended : PmaAttribute::PortCounters,
                port.reading.port.number);
  address(device, request, now);
  targets_.set_state(port, State::Asked);
  tag = {RequestTag::Owner::Counters, device.epoch, device.misses, device.misses > 0, index};
}

bool CounterPoll::has_room(const Device& device) const {
  return device.in_flight < (device.misses > 0 ? 1 : settings_.max_per_device);
}

void CounterPoll::address(Device& device, mad::Request& request, Instant now) const {
  request.to = device.redirection.value_or(
      mad::Address{.lid = device.lid, .sl = settings_.sl.value_or(device.path_sl)});
  // Congestion delays answers, and the kernel drops one that comes after its timeout.
  request.timeout = std::clamp(2 * std::chrono::ceil<Milliseconds>(device.latency),
                               timeout_after(device.misses, settings_.timeout),
                               timeout_after(UINT8_MAX, settings_.timeout));
  ++device.in_flight;
  device.last_sent = now;
}

void CounterPoll::release(DeviceIndex index) {
  Device& device = targets_.devices[index];
  --device.in_flight;
  if (device.first_queued != kNone) offer(index);
}

void CounterPoll::offer(DeviceIndex index) {
  Device& device = targets_.devices[index];
  if (device.listed) return;
  device.listed = true;
  (device.given_up ? to_probe_ : device.misses > 0 ? to_retry_ : ready_).push_back(index);
}

void CounterPoll::enqueue(PortIndex index, bool first) {
  PolledPort& port = targets_.ports[index];
  Device& device = targets_.devices[port.device];
  targets_.set_state(port, State::Queued);
  port.next_queued = first ? device.first_queued : kNone;
  if (device.first_queued == kNone) {
    device.first_queued = device.last_queued = index;
  } else if (first) {
    device.first_queued = index;
  } else {
    targets_.ports[device.last_queued].next_queued = index;
    device.last_queued = index;
  }
  offer(port.device);
}

PortIndex CounterPoll::dequeue(Device& device) {
  const PortIndex index = device.first_queued;
  device.first_queued = targets_.ports[index].next_queued;
  return index;
}

void CounterPoll::read_again(PortIndex index) {
  Reading& reading = targets_.ports[index].reading;
  reading.present = reading.wide = {};
  enqueue(index);
}

void CounterPoll::handle(const RequestTag& tag, mad::Result result, const mad::Mad& reply,
                         Instant now) {
  const DeviceIndex index = targets_.ports[tag.index].device;
  Device& device = targets_.devices[index];
  const bool probe = attribute_of(tag) == PmaAttribute::ClassPortInfo;
  if (probe) device.asking_capabilities = false;
  if (tag.epoch == device.epoch) {
    if (result == mad::Result::Good) {
      if (device.misses > 0 && !device.given_up) throttle_.lost(now);
      throttle_.answered();
      device.misses = 0;
      device.latency = now - tag.sent;
    }
    if (probe && (result == mad::Result::Good || result == mad::Result::Unsupported)) {
      // ClassPortInfo is optional in old agents; all zeros announces PortCounters alone.
      const mad::Mad nothing{};
      const auto data = mad::pma_data(result == mad::Result::Good ? reply : nothing);
      take_capabilities(device, mad::decode_capabilities(data), now);
    } else if (result == mad::Result::Good) {
      take_counters(tag, mad::pma_data(reply), now);
    } else {
      take_failure(tag, result, mad::pma_data(reply), now);
    }
  }
  release(index);
}

void CounterPoll::take_capabilities(Device& device, const mad::Capabilities& capabilities,
                                    Instant now) {
  device.capabilities = device.refusals > 1 ? capabilities.without_extended() : capabilities;
  if (settings_.mode == Mode::Health) device.capabilities = device.capabilities->for_errors();
  device.misses = 0;
  if (!device.given_up) return;
  device.given_up = false;
  device.unconfirmed_since = now;
  for (const PortIndex index : device.ports) {
    targets_.ports[index].tries = 0;
    if (targets_.ports[index].wanted) read_again(index);
  }
}

void CounterPoll::take_counters(const RequestTag& tag, mad::PmaData data, Instant now) {
  PolledPort& port = targets_.ports[tag.index];
  Device& device = targets_.devices[port.device];
  if (!device.capabilities) return read_again(tag.index);  // they are being asked again
  const mad::Capabilities& has = *device.capabilities;
  if (port.reading.present.empty()) {
    port.spread = (now - tag.sent) / 2;
    port.reading.instant = tag.sent + port.spread;
  }
  const bool wide = attribute_of(tag) == PmaAttribute::PortCountersExtended;
  if (wide) device.refusals = 0;
  if (!wide && has.narrow.empty() && port.reading.wide == has.wide) {
    const bool trusting = port.tries >= settings_.retries;
    if (take_twins(port, doubtful_counters(port, device), data, trusting)) {
      return listener_.read(tag.index, now);
    }
    ++port.tries;
    return enqueue(tag.index, true);
  }
  mad::decode_counters(attribute_of(tag), data, wide ? has.wide : has.narrow, port.reading);
  if (port.reading.wide == has.wide && port.reading.present == (has.wide | has.narrow)) {
    has.narrow.empty() ? take_wide(tag.index, now) : listener_.read(tag.index, now);
  } else if (wide && port.reading.present == has.wide) {
    enqueue(tag.index, true);
  } else {
    read_again(tag.index);  // the capabilities changed under it
  }
}

// The reading is complete, unless some of its errors have to come from PortCounters after all.
void CounterPoll::take_wide(PortIndex index, Instant now) {
  PolledPort& port = targets_.ports[index];
  const CounterSet doubtful = doubtful_counters(port, targets_.devices[port.device]);
  if (doubtful.empty()) return listener_.read(index, now);
  // A change of width loses an interval's count, so a glitch gets a chance to pass.
  if (port.tries == 0 && !(impossible_counts(port.reading) & port.last.wide).empty()) {
    ++port.tries;
    return read_again(index);
  }
  if ((walks_ + index / 2) % twin_turns_ == 0 || !twins_are_quiet(port, doubtful)) {
    return enqueue(index, true);
  }
  port.reading.wide = port.reading.wide - doubtful;
  listener_.read(index, now);
}

void CounterPoll::take_failure(const RequestTag& tag, mad::Result result, mad::PmaData data,
                               Instant now) {
  const DeviceIndex index = targets_.ports[tag.index].device;
  Device& device = targets_.devices[index];
  const bool probe = attribute_of(tag) == PmaAttribute::ClassPortInfo;

  if (result == mad::Result::TimedOut) {
    device.redirection.reset();
  } else if (result == mad::Result::Redirected) {
    device.redirection = mad::decode_redirection(data);
  } else if (result == mad::Result::Busy && !device.paused) {
    device.paused = true;
    paused_.emplace_back(now + kPause, index);
  } else if (result == mad::Result::Unsupported &&
             attribute_of(tag) == PmaAttribute::PortCountersExtended && device.capabilities) {
    // The first refusal may be an older device's, answering at this LID.
    device.refusals = std::min(device.refusals + 1, 2);
    device.capabilities.reset();
    device.unconfirmed_since = now;
  }

  const bool deferred = result == mad::Result::Busy || result == mad::Result::Redirected;
  if (!probe) {
    retry(tag.index, settings_.retries + (deferred ? kExtraTries : 0), now);
    if (result == mad::Result::TimedOut && !device.given_up) miss(tag, false, now);
  } else if (deferred && device.deferrals++ < kExtraTries) {
    offer(index);
  } else {
    device.deferrals = 0;
    miss(tag, true, now);
  }
}

void CounterPoll::retry(PortIndex index, unsigned most_tries, Instant now) {
  PolledPort& port = targets_.ports[index];
  port.tries++ < most_tries ? enqueue(index) : fail(index, now);
}

void CounterPoll::fail(PortIndex index, Instant now) {
  PolledPort& port = targets_.ports[index];
  targets_.set_state(port, State::Idle);
  // It may be the wrong device, without such a port.
  Device& device = targets_.devices[port.device];
  if (!device.unconfirmed_since) device.unconfirmed_since = now;
  // One that answers ClassPortInfo and nothing else is as good as silent.
  if (++device.failed_readings > 2 * device.ports.size()) mark_silent(port.device, now);
}

void CounterPoll::mark_silent(DeviceIndex index, Instant now) {
  give_up(index, now);
  targets_.devices[index].silent = true;
  listener_.unanswered(index);
}

void CounterPoll::miss(const RequestTag& tag, bool probe, Instant now) {
  const DeviceIndex index = targets_.ports[tag.index].device;
  Device& device = targets_.devices[index];
  // Requests that were in flight together are one round.
  device.misses = std::max<unsigned>(device.misses, std::min(tag.misses + 1, UINT8_MAX));
  if (device.misses <= settings_.retries) return;
  if (probe) {
    mark_silent(index, now);
  } else {
    // One port may be at fault. ClassPortInfo tells whether the device is.
    device.capabilities.reset();
    if (device.first_queued == kNone) read_again(tag.index);
  }
}

void CounterPoll::reset(DeviceIndex index) {
  Device& device = targets_.devices[index];
  ++device.epoch;
  device.redirection.reset();
  device.capabilities.reset();
  device.first_queued = kNone;
  device.misses = device.refusals = device.deferrals = 0;
  device.given_up = device.silent = false;
  for (const PortIndex port : device.ports) targets_.set_state(targets_.ports[port], State::Idle);
}

void CounterPoll::give_up(DeviceIndex index, Instant now) {
  Device& device = targets_.devices[index];
  const bool silent = device.silent;
  reset(index);
  device.given_up = true;
  device.silent = silent;
  device.misses = settings_.retries + 1;
  // The next sweep, then ever fewer. The cap bounds how long a return goes unnoticed.
  const int sweeps = (1 << device.backoffs) - 1;
  device.next_probe = now + std::min(sweeps * settings_.interval, kLongestBackoff);
  device.backoffs = std::min(device.backoffs + 1, 3);
}

}  // namespace perfmgr::sweep
