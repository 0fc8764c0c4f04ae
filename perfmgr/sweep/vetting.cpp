#include "perfmgr/sweep/vetting.h"

#include <algorithm>
#include <cmath>

#include "discovery/smp_attributes.h"

namespace perfmgr::sweep {
namespace {

using State = PolledPort::State;

// A port that counts oddly for reasons of its own is not asked about in every sweep.
constexpr std::chrono::hours kLeniency{1};
constexpr Milliseconds kSameMoment{100};

double growth(const PolledPort& port, Counter counter) {
  return double(port.reading.values[counter] - port.last.values[counter]);
}

// Without 64-bit traffic from the same moment to go by, another port's old errors would pass for
// new ones, and its stuck counters for a burst.
bool grew_unwitnessed(const PolledPort& port, Instant now) {
  if (port.reading.wide.has(Counter::XmitBytes) && port.last.instant != Instant::min() &&
      now - port.reading.instant <= kSameMoment) {
    return false;
  }
  const CounterSet grew = compare(port.last, port.reading).grew;
  return !((grew & kErrorCounters) | at_ceiling(port.reading, grew)).empty();
}

bool has_wide_growth(const PolledPort& port) {
  return (port.reading.wide & port.last.wide).has(Counter::XmitBytes) &&
         port.last.instant != Instant::min();
}

}  // namespace

void Vetting::judge(PortIndex index, Instant now) {
  PolledPort& port = roster_.ports[index];
  const Device& device = roster_.devices[port.device];
  if (const auto found = surprises_.empty() ? surprises_.end() : surprises_.find(index);
      found != surprises_.end()) {
    const Surprise first = found->second;
    surprises_.erase(found);
    if (first.confirmed && first.epoch == device.epoch && !device.doubted) {
      return judge_second_reading(index, first.reading, now);
    }
  }

  if (!follows_last(port, now)) {
    surprises_[index] = {port.reading, false, device.epoch};
    return hold(index);
  }
  const bool new_source =
      !port.last.present.empty() && !(port.reading.present - port.last.present).empty();
  if (device.doubted || new_source || grew_unwitnessed(port, now)) return hold(index);
  if (disagrees_with_far_end(port, now)) {
    port.lenient_until = roster_.ports[port.far_end].lenient_until = now + kLeniency;
    hold(port.far_end);
    return hold(index);
  }
  roster_.set_state(port, State::Done);
}

bool Vetting::follows_last(const PolledPort& port, Instant now) const {
  const Reading& before = port.last;
  const Movement movement = compare(before, port.reading);
  return movement.fell.empty() && !errors_leapt(before, port.reading, movement) &&
         (now < port.speeding_until ||
          !outruns_link(before, port.reading, movement, port.words_per_second,
                        port.spread + port.last_spread));
}

// What one end sent, the other received, but for what passed between their readings.
bool Vetting::disagrees_with_far_end(const PolledPort& port, Instant now) const {
  if (port.far_end == kNone || now < port.lenient_until || port.words_per_second == 0) return false;
  const PolledPort& far = roster_.ports[port.far_end];
  if (far.state != State::Done || !has_wide_growth(port) || !has_wide_growth(far)) return false;
  const auto skew = std::chrono::abs(port.reading.instant - far.reading.instant) + port.spread +
                    far.spread + std::chrono::abs(port.last.instant - far.last.instant) +
                    port.last_spread + far.last_spread + std::chrono::microseconds(100);
  const double unseen = port.words_per_second * std::chrono::duration<double>(skew).count();
  const auto differ = [&](const PolledPort& sender, const PolledPort& receiver) {
    const double sent = growth(sender, Counter::XmitBytes);
    const double received = growth(receiver, Counter::RcvBytes);
    constexpr double kDroppedShare = 0.02;
    return std::abs(sent - received) > unseen + kDroppedShare * std::min(sent, received);
  };
  return differ(port, far) || differ(far, port);
}

void Vetting::judge_second_reading(PortIndex index, const Reading& first, Instant now) {
  PolledPort& port = roster_.ports[index];
  if (follows_last(port, now)) return roster_.set_state(port, State::Done);
  // The two must agree, at any speed: a port that outruns its link does so between them too.
  const Movement since = compare(first, port.reading);
  if (!since.fell.empty() || errors_leapt(first, port.reading, since)) {
    return roster_.set_state(port, State::Idle);
  }
  const Movement movement = compare(port.last, port.reading);
  if (now >= port.speeding_until &&
      outruns_link(port.last, port.reading, movement, port.words_per_second,
                   port.spread + port.last_spread)) {
    port.speeding_until = now + kLeniency;
    over_line_rate_.push_back(port.reading.port);
  }
  roster_.set_state(port, State::Done);
}

void Vetting::doubt(DeviceIndex index, Instant now) {
  Device& device = roster_.devices[index];
  device.doubted = now;
  for (const PortIndex port : device.ports) {
    if (roster_.ports[port].state == State::Done) hold(port);
  }
}

void Vetting::audit() {
  constexpr size_t kDevicesPerSweep = 2;
  for (size_t i = 0; i < std::min(kDevicesPerSweep, roster_.devices.size()); ++i) {
    audit_cursor_ = (audit_cursor_ + 1) % roster_.devices.size();
    if (roster_.devices[audit_cursor_].capabilities) confirm(audit_cursor_);
  }
}

void Vetting::hold_siblings() {
  for (const Device& device : roster_.devices) {
    const auto held = [&](PortIndex port) { return roster_.ports[port].state == State::Held; };
    if (!device.confirming || std::ranges::none_of(device.ports, held)) continue;
    for (const PortIndex port : device.ports) {
      if (roster_.ports[port].state == State::Done) hold(port);
    }
  }
}

void Vetting::settle_doubts() {
  for (DeviceIndex index = 0; index < roster_.devices.size(); ++index) {
    const Device& device = roster_.devices[index];
    if (device.doubted && device.capabilities) confirm(index);
  }
}

void Vetting::hold(PortIndex index) {
  roster_.set_state(roster_.ports[index], State::Held);
  confirm(roster_.ports[index].device);
}

void Vetting::confirm(DeviceIndex index) {
  Device& device = roster_.devices[index];
  if (device.confirming) return;
  device.confirming = true;
  ++confirming_;
  smps_.ask(device.lid, pma::SmpAttribute::NodeInfo, 0,
            [this, index, epoch = device.epoch](const SmpQueue::Answer& answer) {
              roster_.devices[index].confirming = false;
              --confirming_;
              if (epoch == roster_.devices[index].epoch) take_identity(index, answer);
              // Readings that came after the question need one of their own.
              for (const PortIndex port : roster_.devices[index].ports) {
                if (roster_.ports[port].state == State::Held) confirm(index);
              }
            });
}

void Vetting::take_identity(DeviceIndex index, const SmpQueue::Answer& answer) {
  const PortKey expected = roster_.devices[index].key;
  if (!answer.good()) {
    drop_held(index, answer.asked);
    return inspector_.look_for(expected);
  }
  const Node node = discovery::decode_node_info(answer.data());
  const PortKey found{node.guid, discovery::decode_local_port(answer.data())};
  if (found.node == expected.node && (expected.number == 0 || found.number == expected.number)) {
    return release_held(index, answer.asked);
  }
  drop_held(index, answer.asked);
  if (!roster_.devices[index].given_up) poll_.give_up(index, answer.asked);
  inspector_.look_for(expected);
  // The device that answered has moved too, so whatever was read at its old LID is suspect.
  if (const DeviceIndex other = roster_.find_device(found); other != kNone) {
    doubt(other, answer.asked);
    inspector_.look_for(roster_.devices[other].key);
  }
}

void Vetting::release_held(DeviceIndex index, Instant asked) {
  Device& device = roster_.devices[index];
  if (device.doubted > asked) return;
  device.doubted.reset();
  if (!device.silent) device.backoffs = 0;
  for (const PortIndex held : device.ports) {
    PolledPort& port = roster_.ports[held];
    if (port.state != State::Held || port.reading.instant + port.spread > asked) continue;
    const auto surprise = surprises_.find(held);
    if (surprise == surprises_.end()) {
      roster_.set_state(port, State::Done);
      continue;
    }
    surprise->second.confirmed = true;
    // It may have been rebooted into other firmware.
    if (!compare(port.last, port.reading).fell.empty()) device.capabilities.reset();
    poll_.read_again(held);
  }
}

void Vetting::drop_held(DeviceIndex index, Instant now) {
  for (const PortIndex held : roster_.devices[index].ports) {
    PolledPort& port = roster_.ports[held];
    if (port.state != State::Held) continue;
    port.lenient_until = Instant::min();
    if (port.far_end != kNone) roster_.ports[port.far_end].lenient_until = Instant::min();
    poll_.fail(held, now);
  }
}

Movement Vetting::accept(PortIndex index) {
  PolledPort& port = roster_.ports[index];
  const Movement movement = compare(port.last, port.reading);
  Device& device = roster_.devices[port.device];
  device.silent = false;
  device.failed_readings = 0;
  port.last = port.reading;
  port.last_spread = port.spread;
  roster_.set_state(port, State::Idle);
  return movement;
}

}  // namespace perfmgr::sweep
