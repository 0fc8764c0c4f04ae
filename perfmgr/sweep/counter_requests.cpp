// CounterPoll's half that decides what to send. counter_replies.cpp has the other.
#include <algorithm>

#include "perfmgr/sweep/counter_poll.h"

namespace perfmgr::sweep {
namespace {

using State = PolledPort::State;

// How long the walk waits for a full device, to read the ends of a link together.
constexpr Milliseconds kPatience{3};

bool is_ready(const Device& device) {
  return device.capabilities && device.misses == 0 && !device.resting &&
         device.first_queued == kNone;
}

}  // namespace

void CounterPoll::begin(Instant now, Instant::duration spread) {
  cursor_ = 0;
  started_ = now;
  spread_ = spread;
}

bool CounterPoll::next_request(mad::Request& request, Ticket& ticket, Instant now,
                               size_t doubtful_in_flight) {
  for (; !resting_.empty() && resting_.front().first <= now; resting_.pop_front()) {
    roster_.devices[resting_.front().second].resting = false;
    offer(resting_.front().second);
  }
  cursor_waits_until_ = Instant::max();
  // Probes of silent devices get half of it, so that a live device's retry never waits for them.
  const size_t share = throttle_.doubtful_window();
  // Walking on may have queued work, so the lists get a second look.
  const auto from_lists = [&] {
    return next_from(ready_, request, ticket, now) ||
           (doubtful_in_flight < share && next_from(doubtful_, request, ticket, now)) ||
           (2 * doubtful_in_flight < share && next_from(to_probe_, request, ticket, now));
  };
  return from_lists() || next_from_plan(request, ticket, now) || from_lists();
}

Instant CounterPoll::wake_at() const {
  return std::min(cursor_waits_until_, resting_.empty() ? Instant::max() : resting_.front().first);
}

Instant CounterPoll::ready_at(PortIndex port) const {
  if (port == kNone) return Instant::min();
  const Device& device = roster_.devices[roster_.ports[port].device];
  return is_ready(device) && !has_room(device) ? device.last_sent + kPatience : Instant::min();
}

bool CounterPoll::next_from_plan(mad::Request& request, Ticket& ticket, Instant now) {
  const std::vector<Pair>& plan = roster_.plan();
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
    if (index == kNone || roster_.ports[index].state != State::Idle) continue;
    PolledPort& port = roster_.ports[index];
    Device& device = roster_.devices[port.device];
    port.reading.present = port.reading.wide = {};
    port.tries = 0;
    if (is_ready(device) && has_room(device)) {
      ask(index, request, ticket, now);
      return true;
    }
    if (device.given_up) {
      if (now >= device.next_probe) offer(port.device);
    } else {
      enqueue(index);
      if (next_from(ready_, request, ticket, now)) return true;
    }
  }
  return false;
}

bool CounterPoll::next_from(std::deque<DeviceIndex>& list, mad::Request& request, Ticket& ticket,
                            Instant now) {
  while (!list.empty()) {
    const DeviceIndex index = list.front();
    list.pop_front();
    Device& device = roster_.devices[index];
    device.listed = false;
    if (!is_unicast(device.lid) || device.resting || device.asking_capabilities ||
        !has_room(device))
      continue;
    if (device.given_up ? now < device.next_probe : device.first_queued == kNone) continue;
    if (device.capabilities) {
      ask(dequeue(device), request, ticket, now);
      offer(index);
    } else {
      mad::make_get(request.mad, PmaAttribute::ClassPortInfo, 0);
      address(device, request, now);
      device.asking_capabilities = true;
      ticket = {Ticket::Owner::Counters, device.epoch, device.misses, device.misses > 0,
                device.ports.front()};
    }
    return true;
  }
  return false;
}

// Where a port takes two MADs they go one after the other, so a silent device costs one timeout.
void CounterPoll::ask(PortIndex index, mad::Request& request, Ticket& ticket, Instant now) {
  PolledPort& port = roster_.ports[index];
  Device& device = roster_.devices[port.device];
  const bool wide = !(device.capabilities->wide - port.reading.present).empty();
  mad::make_get(request.mad, wide ? PmaAttribute::PortCountersExtended : PmaAttribute::PortCounters,
                port.reading.port.number);
  address(device, request, now);
  roster_.set_state(port, State::Asked);
  ticket = {Ticket::Owner::Counters, device.epoch, device.misses, device.misses > 0, index};
}

bool CounterPoll::has_room(const Device& device) const {
  return device.in_flight < (device.misses > 0 ? 1 : settings_.max_per_device);
}

void CounterPoll::address(Device& device, mad::Request& request, Instant now) const {
  request.to = device.redirection.value_or(mad::Address{.lid = device.lid, .sl = settings_.sl});
  // Congestion delays answers, and the kernel drops one that comes after its timeout.
  request.timeout = std::clamp(2 * std::chrono::ceil<Milliseconds>(device.latency),
                               timeout_after(device.misses, settings_.timeout),
                               timeout_after(UINT8_MAX, settings_.timeout));
  ++device.in_flight;
  device.last_sent = now;
}

void CounterPoll::release(DeviceIndex index) {
  Device& device = roster_.devices[index];
  --device.in_flight;
  if (device.first_queued != kNone) offer(index);
}

void CounterPoll::offer(DeviceIndex index) {
  Device& device = roster_.devices[index];
  if (device.listed) return;
  device.listed = true;
  (device.given_up ? to_probe_ : device.misses > 0 ? doubtful_ : ready_).push_back(index);
}

void CounterPoll::enqueue(PortIndex index, bool first) {
  PolledPort& port = roster_.ports[index];
  Device& device = roster_.devices[port.device];
  roster_.set_state(port, State::Queued);
  port.next_queued = first ? device.first_queued : kNone;
  if (device.first_queued == kNone) {
    device.first_queued = device.last_queued = index;
  } else if (first) {
    device.first_queued = index;
  } else {
    roster_.ports[device.last_queued].next_queued = index;
    device.last_queued = index;
  }
  offer(port.device);
}

PortIndex CounterPoll::dequeue(Device& device) {
  const PortIndex index = device.first_queued;
  device.first_queued = roster_.ports[index].next_queued;
  return index;
}

void CounterPoll::read_again(PortIndex index) {
  Reading& reading = roster_.ports[index].reading;
  reading.present = reading.wide = {};
  enqueue(index);
}

}  // namespace perfmgr::sweep
