// CounterPoll's half that takes replies. counter_requests.cpp has the other.
#include <algorithm>

#include "perfmgr/sweep/counter_poll.h"

namespace perfmgr::sweep {
namespace {

using State = PolledPort::State;

constexpr Milliseconds kRest{10};
constexpr Milliseconds kLongestBackoff{60'000};
// Being busy or redirecting is not a loss, so it gets this many tries beyond the usual.
constexpr unsigned kExtraTries = 8;

PmaAttribute attribute_of(const Ticket& ticket) { return PmaAttribute{ticket.question.attribute}; }

}  // namespace

void CounterPoll::handle(const Ticket& ticket, mad::Result result, const mad::Mad& reply,
                         Instant now) {
  const DeviceIndex index = roster_.ports[ticket.index].device;
  Device& device = roster_.devices[index];
  const bool probe = attribute_of(ticket) == PmaAttribute::ClassPortInfo;
  if (probe) device.asking_capabilities = false;
  if (ticket.epoch == device.epoch) {
    if (result == mad::Result::Good) {
      if (device.misses > 0 && !device.given_up) throttle_.lost(now);
      throttle_.answered();
      device.misses = 0;
      device.latency = now - ticket.sent;
    }
    if (probe && (result == mad::Result::Good || result == mad::Result::Unsupported)) {
      // ClassPortInfo is optional in old agents; all zeros announces PortCounters alone.
      const mad::Mad nothing{};
      const auto data = mad::pma_data(result == mad::Result::Good ? reply : nothing);
      take_capabilities(device, mad::decode_capabilities(data), now);
    } else if (result == mad::Result::Good) {
      take_counters(ticket, mad::pma_data(reply), now);
    } else {
      take_failure(ticket, result, mad::pma_data(reply), now);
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
  device.doubted = now;
  for (const PortIndex index : device.ports) {
    roster_.ports[index].tries = 0;
    if (roster_.ports[index].wanted) read_again(index);
  }
}

void CounterPoll::take_counters(const Ticket& ticket, mad::PmaData data, Instant now) {
  PolledPort& port = roster_.ports[ticket.index];
  Device& device = roster_.devices[port.device];
  if (!device.capabilities) return read_again(ticket.index);  // they are being asked again
  const mad::Capabilities& has = *device.capabilities;
  if (port.reading.present.empty()) {
    port.spread = (now - ticket.sent) / 2;
    port.reading.instant = ticket.sent + port.spread;
  }
  const bool wide = attribute_of(ticket) == PmaAttribute::PortCountersExtended;
  if (wide) device.refusals = 0;
  mad::decode_counters(attribute_of(ticket), data, wide ? has.wide : has.narrow, port.reading);
  if (port.reading.wide == has.wide && port.reading.present == (has.wide | has.narrow)) {
    listener_.read(ticket.index, now);
  } else if (wide && port.reading.present == has.wide) {
    enqueue(ticket.index, true);
  } else {
    read_again(ticket.index);  // the capabilities changed under it
  }
}

void CounterPoll::take_failure(const Ticket& ticket, mad::Result result, mad::PmaData data,
                               Instant now) {
  const DeviceIndex index = roster_.ports[ticket.index].device;
  Device& device = roster_.devices[index];
  const bool probe = attribute_of(ticket) == PmaAttribute::ClassPortInfo;

  if (result == mad::Result::TimedOut) {
    device.redirection.reset();
  } else if (result == mad::Result::Redirected) {
    device.redirection = mad::decode_redirection(data);
  } else if (result == mad::Result::Busy && !device.resting) {
    device.resting = true;
    resting_.emplace_back(now + kRest, index);
  } else if (result == mad::Result::Unsupported &&
             attribute_of(ticket) == PmaAttribute::PortCountersExtended && device.capabilities) {
    // The first refusal may be an older device's, answering at this LID.
    device.refusals = std::min(device.refusals + 1, 2);
    device.capabilities.reset();
    device.doubted = now;
  }

  const bool deferred = result == mad::Result::Busy || result == mad::Result::Redirected;
  if (!probe) {
    retry(ticket.index, settings_.retries + (deferred ? kExtraTries : 0), now);
    if (result == mad::Result::TimedOut && !device.given_up) miss(ticket, false, now);
  } else if (deferred && device.deferrals++ < kExtraTries) {
    offer(index);
  } else {
    device.deferrals = 0;
    miss(ticket, true, now);
  }
}

void CounterPoll::retry(PortIndex index, unsigned most_tries, Instant now) {
  PolledPort& port = roster_.ports[index];
  port.tries++ < most_tries ? enqueue(index) : fail(index, now);
}

void CounterPoll::fail(PortIndex index, Instant now) {
  PolledPort& port = roster_.ports[index];
  roster_.set_state(port, State::Idle);
  // It may be the wrong device, without such a port.
  Device& device = roster_.devices[port.device];
  if (!device.doubted) device.doubted = now;
  // One that answers ClassPortInfo and nothing else is as good as silent.
  if (++device.failed_readings > 2 * device.ports.size()) call_silent(port.device, now);
}

void CounterPoll::call_silent(DeviceIndex index, Instant now) {
  give_up(index, now);
  roster_.devices[index].silent = true;
  listener_.unanswered(index);
}

void CounterPoll::miss(const Ticket& ticket, bool probe, Instant now) {
  const DeviceIndex index = roster_.ports[ticket.index].device;
  Device& device = roster_.devices[index];
  // Requests that were in flight together are one round.
  device.misses = std::max<unsigned>(device.misses, std::min(ticket.misses + 1, UINT8_MAX));
  if (device.misses <= settings_.retries) return;
  if (probe) {
    call_silent(index, now);
  } else {
    // One port may be at fault. ClassPortInfo tells whether the device is.
    device.capabilities.reset();
    if (device.first_queued == kNone) read_again(ticket.index);
  }
}

void CounterPoll::reset(DeviceIndex index) {
  Device& device = roster_.devices[index];
  ++device.epoch;
  device.redirection.reset();
  device.capabilities.reset();
  device.first_queued = kNone;
  device.misses = device.refusals = device.deferrals = 0;
  device.given_up = device.silent = false;
  for (const PortIndex port : device.ports) roster_.set_state(roster_.ports[port], State::Idle);
}

void CounterPoll::give_up(DeviceIndex index, Instant now) {
  Device& device = roster_.devices[index];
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
