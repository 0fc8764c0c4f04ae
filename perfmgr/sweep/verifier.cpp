#include "perfmgr/sweep/verifier.h"

#include <algorithm>
#include <cmath>

#include "discovery/smp_attributes.h"
#include "fabric/ceiling.h"

namespace perfmgr::sweep {
namespace {

using enum Counter;
using State = PolledPort::State;

// A port that counts oddly for reasons of its own is not asked about in every sweep.
constexpr std::chrono::hours kRecheckAfter{1};

// Of the data on a link, what one end may count and the other not.
constexpr double kDroppedShare = 0.02;

uint64_t growth(const PolledPort& port, Counter counter) {
  return port.reading.values[counter] - port.last.values[counter];
}

bool was_read_in_this_run(const PolledPort& port) { return port.last.instant != Instant::min(); }

bool has_wide_growth(const PolledPort& port) {
  return (port.reading.wide & port.last.wide).has(XmitBytes) && was_read_in_this_run(port);
}

Instant::duration longest_between_readings(const PolledPort& port) {
  return port.reading.instant - port.last.instant + port.spread + port.last_spread;
}

// The words that can have passed while only one end's readings saw them.
double unseen_words(const PolledPort& port, const PolledPort& far) {
  const auto skew = std::chrono::abs(port.reading.instant - far.reading.instant) + port.spread +
                    far.spread + std::chrono::abs(port.last.instant - far.last.instant) +
                    port.last_spread + far.last_spread + std::chrono::microseconds(100);
  return port.words_per_second * std::chrono::duration<double>(skew).count();
}

// Whether data grew faster than the link can carry it.
bool outruns_link(const PolledPort& port) {
  if (!was_read_in_this_run(port)) return false;
  uint64_t words = 0;
  for (const Counter counter : (port.movement.grew & kDataCounters)) {
    words = std::max(words, growth(port, counter));
  }
  return !fits_link(words, port.words_per_second, longest_between_readings(port));
}

// Whether errors grew or a counter stuck with no 64-bit traffic from the same moment to go by.
// Another port's old errors would then pass for new ones, and its stuck counters for a burst.
bool grew_without_traffic_check(const PolledPort& port, Instant now) {
  constexpr Milliseconds kSameMoment{100};
  const Reading& reading = port.reading;
  if (has_wide_growth(port) && now - reading.instant <= kSameMoment) return false;
  const CounterSet grew = port.movement.grew;
  return !((grew & kErrorCounters) | at_ceiling(reading.values, grew, reading.wide)).empty();
}

// Whether `far`, the other end of the link, has a reading that this one can be compared with.
bool can_compare_ends(const PolledPort& port, const PolledPort& far) {
  return far.state == PolledPort::State::Done && port.words_per_second > 0 &&
         has_wide_growth(port) && has_wide_growth(far);
}

// What one end sent, the other received, but for what passed between their readings.
bool ends_disagree(const PolledPort& port, const PolledPort& far) {
  const double unseen = unseen_words(port, far);
  const auto differ = [&](const PolledPort& sender, const PolledPort& receiver) {
    const auto sent = double(growth(sender, XmitBytes));
    const auto received = double(growth(receiver, RcvBytes));
    return std::abs(sent - received) > unseen + kDroppedShare * std::min(sent, received);
  };
  return differ(port, far) || differ(far, port);
}

// Whether its data counters are so far above the growth that would have gone unnoticed that no
// other port's would have fitted, short of a coincidence. `far` is its far end, or null.
bool is_unmistakable(const PolledPort& port, const PolledPort* far) {
  // Another port's counters would have to match to three digits, in both directions.
  constexpr double kMargin = 1000;
  if (!has_wide_growth(port) || port.words_per_second == 0) return false;
  const bool compared = far && can_compare_ends(port, *far) && !ends_disagree(port, *far);
  const auto stands_out = [&](Counter counter) {
    const auto grown = double(growth(port, counter));
    const double leeway =
        compared ? unseen_words(port, *far) + kDroppedShare * grown
                 : std::max(grown, capacity(port.words_per_second, longest_between_readings(port)));
    return double(port.last.values[counter]) >= kMargin * leeway;
  };
  return stands_out(XmitBytes) && stands_out(RcvBytes);
}

bool follows_last(const PolledPort& port, Instant now) {
  return port.movement.fell.empty() && !errors_leapt(port.last, port.reading, port.movement) &&
         (now < port.over_rate_until || !outruns_link(port));
}

}  // namespace

void Verifier::verify(PortIndex index, Instant now) {
  PolledPort& port = targets_.ports[index];
  const Device& device = targets_.devices[port.device];
  if (const auto found = anomalies_.empty() ? anomalies_.end() : anomalies_.find(index);
      found != anomalies_.end()) {
    const Anomaly first = found->second;
    anomalies_.erase(found);
    if (first.confirmed && first.epoch == device.epoch && !device.unconfirmed_since) {
      return verify_second_reading(index, first.reading, now);
    }
  }

  if (!follows_last(port, now)) {
    anomalies_[index] = {port.reading, false, device.epoch};
    return hold(index);
  }
  const CounterSet recorded = port.reading.present & recorded_in(settings_.mode);
  const bool new_source = !port.last.present.empty() && !(recorded - port.last.present).empty();
  if (device.unconfirmed_since || new_source || grew_without_traffic_check(port, now))
    return hold(index);
  if (port.far_end != kNone && now >= port.mismatch_allowed_until) {
    PolledPort& far = targets_.ports[port.far_end];
    if (can_compare_ends(port, far) && ends_disagree(port, far)) {
      port.mismatch_allowed_until = far.mismatch_allowed_until = now + kRecheckAfter;
      hold(port.far_end);
      return hold(index);
    }
  }
  pass(index);
}

void Verifier::verify_second_reading(PortIndex index, const Reading& first, Instant now) {
  PolledPort& port = targets_.ports[index];
  if (follows_last(port, now)) return pass(index);
  // The two must agree, at any speed: a port that outruns its link does so between them too.
  const Movement since = compare(first, port.reading);
  if (!since.fell.empty() || errors_leapt(first, port.reading, since)) {
    return targets_.set_state(port, State::Idle);
  }
  if (now >= port.over_rate_until && outruns_link(port)) {
    port.over_rate_until = now + kRecheckAfter;
    over_line_rate_.emplace_back(index, port.words_per_second);
    link_checker_.check_link(port.reading.port);  // it may have retrained with LinkDowned stuck
  }
  pass(index);
}

std::vector<PortKey> Verifier::take_over_line_rate() {
  std::vector<PortKey> keys;
  for (const auto& [index, outrun] : std::exchange(over_line_rate_, {})) {
    PolledPort& port = targets_.ports[index];
    if (port.words_per_second > outrun) {
      port.over_rate_until = Instant::min();
    } else {
      keys.push_back(port.reading.port);
    }
  }
  return keys;
}

void Verifier::pass(PortIndex index) {
  targets_.set_state(targets_.ports[index], State::Done);
  if (screened_) screen(targets_.ports[index].device);
}

void Verifier::screen() {
  // SMPs share their lane with the subnet manager. Devices beyond the allowance take turns.
  constexpr double kDevicesPerSecond = 64;
  const auto most =
      size_t(std::clamp(kDevicesPerSecond * seconds_in(settings_.interval), 16.0, 1024.0));
  // Screening is only a precaution, so it is left out where NodeInfo by LID has never been
  // answered.
  screen_allowance_ = ever_confirmed_ ? most - std::min(confirming_, most) : 0;
  screened_ = true;
  const size_t devices = targets_.devices.size();
  for (size_t turn = screen_cursor_ + 1, end = turn + devices; turn < end; ++turn) {
    if (screen_allowance_ > 0) screen_cursor_ = turn % devices;
    screen(turn % devices);
  }
}

// Errors raise alerts, so a device on which they grew does not wait for its turn.
void Verifier::screen(DeviceIndex index) {
  const Device& device = targets_.devices[index];
  const auto errors_grew = [&](PortIndex port) {
    return !(targets_.ports[port].movement.grew & kErrorCounters).empty();
  };
  if (screen_allowance_ == 0 && std::ranges::none_of(device.ports, errors_grew)) return;
  if (!is_mistakable(device)) return;
  if (screen_allowance_ > 0) --screen_allowance_;
  hold_done(index);
}

// If one reading can only have come from this device, its other readings are its own too.
bool Verifier::is_mistakable(const Device& device) const {
  bool changed = false;
  for (const PortIndex index : device.ports) {
    const PolledPort& port = targets_.ports[index];
    if (port.state != State::Done || port.reading.instant + port.spread <= device.confirmed)
      continue;
    if (is_unmistakable(port, port.far_end == kNone ? nullptr : &targets_.ports[port.far_end])) {
      return false;
    }
    const Movement& movement = port.movement;
    const CounterSet news =
        movement.grew | movement.fell | (port.reading.present - movement.compared);
    changed |= !(news & recorded_in(settings_.mode)).empty();
  }
  return changed;
}

void Verifier::require_confirmation(DeviceIndex index, Instant now) {
  targets_.devices[index].unconfirmed_since = now;
  hold_done(index);
}

void Verifier::confirm_node(Guid guid) {
  const Node* node = view_.topology()->node(guid);
  if (!node) return;
  const auto port = std::ranges::find_if(node->ports, &Port::up);
  if (port == node->ports.end()) return;
  const DeviceIndex index =
      targets_.find_device({guid, node->is_switch() ? uint8_t{} : port->number});
  if (index != kNone && targets_.devices[index].capabilities) confirm(index);
}

void Verifier::confirm_next_devices() {
  constexpr size_t kDevicesPerSweep = 2;
  // Once one of these is blocked, the guard lets it through only when it is time for a probe.
  for (const Guid node : guard_.ignoring_nodes()) confirm_node(node);
  for (size_t i = 0; i < std::min(kDevicesPerSweep, targets_.devices.size()); ++i) {
    if (confirming_ >= settings_.max_smps) return;  // readings are waiting for theirs
    confirm_cursor_ = (confirm_cursor_ + 1) % targets_.devices.size();
    if (targets_.devices[confirm_cursor_].capabilities) confirm(confirm_cursor_);
  }
}

void Verifier::end_sweep() {
  screened_ = false;
  const auto held = [&](PortIndex port) { return targets_.ports[port].state == State::Held; };
  for (DeviceIndex index = 0; confirming_ > 0 && index < targets_.devices.size(); ++index) {
    const Device& device = targets_.devices[index];
    if (device.confirming && std::ranges::any_of(device.ports, held)) hold_done(index);
  }
}

void Verifier::confirm_remaining() {
  for (DeviceIndex index = 0; index < targets_.devices.size(); ++index) {
    const Device& device = targets_.devices[index];
    if (device.unconfirmed_since && device.capabilities) confirm(index);
  }
}

void Verifier::hold(PortIndex index) {
  targets_.set_state(targets_.ports[index], State::Held);
  confirm(targets_.ports[index].device);
}

void Verifier::hold_done(DeviceIndex index) {
  for (const PortIndex port : targets_.devices[index].ports) {
    if (targets_.ports[port].state == State::Done) hold(port);
  }
}

void Verifier::confirm(DeviceIndex index) {
  Device& device = targets_.devices[index];
  if (device.confirming) return;
  device.confirming = true;
  ++confirming_;
  smps_.ask(device.lid, mad::SmpAttribute::NodeInfo, 0,
            [this, index, epoch = device.epoch](const SmpQueue::Answer& answer) {
              targets_.devices[index].confirming = false;
              --confirming_;
              if (epoch == targets_.devices[index].epoch) take_identity(index, answer);
              // Readings that came after the question need one of their own.
              for (const PortIndex port : targets_.devices[index].ports) {
                if (targets_.ports[port].state == State::Held) confirm(index);
              }
            });
}

void Verifier::take_identity(DeviceIndex index, const SmpQueue::Answer& answer) {
  const Device& device = targets_.devices[index];
  const PortKey expected = device.key;
  if (!answer.good()) {
    if (answer.result == mad::Result::TimedOut && device.capabilities && device.misses == 0) {
      guard_.ignored(expected.node, answer.asked);
    }
    const auto is_anomalous = [&](PortIndex port) { return anomalies_.contains(port); };
    if (guard_.blocks(expected.node) && std::ranges::none_of(device.ports, is_anomalous)) {
      return release_held(index, answer.asked);
    }
    drop_held(index, answer.asked);
    return link_checker_.check_device(expected);
  }
  const Node node = discovery::decode_node_info(answer.data());
  const PortKey found{node.guid, discovery::decode_local_port(answer.data())};
  if (found.node != view_.topology()->origin.node) guard_.answered(found.node);
  // A query may reach a multi-plane adapter by any of its planes.
  const bool same_port = expected.number == 0 || found.number == expected.number ||
                         discovery::decode_port_guid(answer.data()) == device.port_guid;
  if (found.node == expected.node && same_port) {
    return release_held(index, answer.asked);
  }
  drop_held(index, answer.asked);
  if (!targets_.devices[index].given_up) poll_.give_up(index, answer.asked);
  link_checker_.check_device(expected);
  // The device that answered has moved too, so whatever was read at its old LID is suspect.
  if (const DeviceIndex other = targets_.find_device(found); other != kNone) {
    require_confirmation(other, answer.asked);
    link_checker_.check_device(targets_.devices[other].key);
  }
}

void Verifier::release_held(DeviceIndex index, Instant asked) {
  Device& device = targets_.devices[index];
  if (device.unconfirmed_since > asked) return;
  device.unconfirmed_since.reset();
  device.confirmed = asked;
  ever_confirmed_ = true;
  if (!device.silent) device.backoffs = 0;
  for (const PortIndex held : device.ports) {
    PolledPort& port = targets_.ports[held];
    if (port.state != State::Held || port.reading.instant + port.spread > asked) continue;
    const auto anomaly = anomalies_.find(held);
    if (anomaly == anomalies_.end()) {
      targets_.set_state(port, State::Done);
      continue;
    }
    anomaly->second.confirmed = true;
    // It may have been rebooted into other firmware.
    if (!port.movement.fell.empty()) device.capabilities.reset();
    poll_.read_again(held);
  }
}

void Verifier::drop_held(DeviceIndex index, Instant now) {
  for (const PortIndex held : targets_.devices[index].ports) {
    PolledPort& port = targets_.ports[held];
    if (port.state != State::Held) continue;
    port.mismatch_allowed_until = Instant::min();
    if (port.far_end != kNone) targets_.ports[port.far_end].mismatch_allowed_until = Instant::min();
    poll_.fail(held, now);
  }
}

void Verifier::accept(PortIndex index) {
  PolledPort& port = targets_.ports[index];
  Device& device = targets_.devices[port.device];
  device.silent = false;
  device.failed_readings = 0;
  port.last = port.reading;
  for (const Counter counter : (kMayBeDead & port.last.wide)) {
    if (port.last.values[counter] > 0) port.counting_wide.add(counter);
  }
  port.last_spread = port.spread;
  targets_.set_state(port, State::Idle);
}

}  // namespace perfmgr::sweep
