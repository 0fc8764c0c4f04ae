#include "perfmgr/sweep/vetting.h"

#include <algorithm>

#include "discovery/smp_attributes.h"
#include "perfmgr/sweep/evidence.h"

namespace perfmgr::sweep {
namespace {

using State = PolledPort::State;

// A port that counts oddly for reasons of its own is not asked about in every sweep.
constexpr std::chrono::hours kLeniency{1};

bool follows_last(const PolledPort& port, Instant now) {
  return port.movement.fell.empty() && !errors_leapt(port.last, port.reading, port.movement) &&
         (now < port.speeding_until || !outruns_link(port));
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
  const CounterSet recorded = port.reading.present & recorded_in(settings_.mode);
  const bool new_source = !port.last.present.empty() && !(recorded - port.last.present).empty();
  if (device.doubted || new_source || grew_unwitnessed(port, now)) return hold(index);
  if (port.far_end != kNone && now >= port.lenient_until) {
    PolledPort& far = roster_.ports[port.far_end];
    if (can_witness(port, far) && ends_disagree(port, far)) {
      port.lenient_until = far.lenient_until = now + kLeniency;
      hold(port.far_end);
      return hold(index);
    }
  }
  pass(index);
}

void Vetting::judge_second_reading(PortIndex index, const Reading& first, Instant now) {
  PolledPort& port = roster_.ports[index];
  if (follows_last(port, now)) return pass(index);
  // The two must agree, at any speed: a port that outruns its link does so between them too.
  const Movement since = compare(first, port.reading);
  if (!since.fell.empty() || errors_leapt(first, port.reading, since)) {
    return roster_.set_state(port, State::Idle);
  }
  if (now >= port.speeding_until && outruns_link(port)) {
    port.speeding_until = now + kLeniency;
    over_line_rate_.emplace_back(index, port.words_per_second);
    inspector_.look_at(port.reading.port);  // it may have retrained with LinkDowned stuck
  }
  pass(index);
}

std::vector<PortKey> Vetting::take_over_line_rate() {
  std::vector<PortKey> keys;
  for (const auto& [index, outrun] : std::exchange(over_line_rate_, {})) {
    PolledPort& port = roster_.ports[index];
    if (port.words_per_second > outrun) {
      port.speeding_until = Instant::min();
    } else {
      keys.push_back(port.reading.port);
    }
  }
  return keys;
}

void Vetting::pass(PortIndex index) {
  roster_.set_state(roster_.ports[index], State::Done);
  if (screened_) screen(roster_.ports[index].device);
}

void Vetting::screen() {
  // SMPs share their lane with the subnet manager. Devices beyond the allowance take turns.
  constexpr double kDevicesPerSecond = 64;
  const auto most =
      size_t(std::clamp(kDevicesPerSecond * seconds_in(settings_.interval), 16.0, 1024.0));
  // Where NodeInfo by LID never gets through, a mere precaution must not stop the recording.
  screen_allowance_ = ever_confirmed_ ? most - std::min(confirming_, most) : 0;
  screened_ = true;
  const size_t devices = roster_.devices.size();
  for (size_t turn = screen_cursor_ + 1, end = turn + devices; turn < end; ++turn) {
    if (screen_allowance_ > 0) screen_cursor_ = turn % devices;
    screen(turn % devices);
  }
}

// Errors raise alerts, so a device on which they grew does not wait for its turn.
void Vetting::screen(DeviceIndex index) {
  const Device& device = roster_.devices[index];
  const auto errors_grew = [&](PortIndex port) {
    return !(roster_.ports[port].movement.grew & kErrorCounters).empty();
  };
  if (screen_allowance_ == 0 && std::ranges::none_of(device.ports, errors_grew)) return;
  if (!is_mistakable(device)) return;
  if (screen_allowance_ > 0) --screen_allowance_;
  hold_done(index);
}

// One port that only this device could have given vouches for its others.
bool Vetting::is_mistakable(const Device& device) const {
  bool has_news = false;
  for (const PortIndex index : device.ports) {
    const PolledPort& port = roster_.ports[index];
    if (port.state != State::Done || port.reading.instant + port.spread <= device.confirmed)
      continue;
    if (is_unmistakable(port, port.far_end == kNone ? nullptr : &roster_.ports[port.far_end])) {
      return false;
    }
    const Movement& movement = port.movement;
    const CounterSet news =
        movement.grew | movement.fell | (port.reading.present - movement.compared);
    has_news |= !(news & recorded_in(settings_.mode)).empty();
  }
  return has_news;
}

void Vetting::doubt(DeviceIndex index, Instant now) {
  roster_.devices[index].doubted = now;
  hold_done(index);
}

void Vetting::audit() {
  constexpr size_t kDevicesPerSweep = 2;
  for (size_t i = 0; i < std::min(kDevicesPerSweep, roster_.devices.size()); ++i) {
    if (confirming_ >= settings_.max_smps) return;  // readings are waiting for theirs
    audit_cursor_ = (audit_cursor_ + 1) % roster_.devices.size();
    if (roster_.devices[audit_cursor_].capabilities) confirm(audit_cursor_);
  }
}

void Vetting::end_sweep() {
  screened_ = false;
  const auto held = [&](PortIndex port) { return roster_.ports[port].state == State::Held; };
  for (DeviceIndex index = 0; confirming_ > 0 && index < roster_.devices.size(); ++index) {
    const Device& device = roster_.devices[index];
    if (device.confirming && std::ranges::any_of(device.ports, held)) hold_done(index);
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

void Vetting::hold_done(DeviceIndex index) {
  for (const PortIndex port : roster_.devices[index].ports) {
    if (roster_.ports[port].state == State::Done) hold(port);
  }
}

void Vetting::confirm(DeviceIndex index) {
  Device& device = roster_.devices[index];
  if (device.confirming) return;
  device.confirming = true;
  ++confirming_;
  smps_.ask(device.lid, mad::SmpAttribute::NodeInfo, 0,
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
  device.confirmed = asked;
  ever_confirmed_ = true;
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
    if (!port.movement.fell.empty()) device.capabilities.reset();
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

void Vetting::accept(PortIndex index) {
  PolledPort& port = roster_.ports[index];
  Device& device = roster_.devices[port.device];
  device.silent = false;
  device.failed_readings = 0;
  port.last = port.reading;
  port.last_spread = port.spread;
  roster_.set_state(port, State::Idle);
}

}  // namespace perfmgr::sweep
