#pragma once

#include <unordered_map>
#include <utility>

#include "perfmgr/sweep/counter_poll.h"
#include "perfmgr/sweep/inspector.h"
#include "perfmgr/sweep/plausibility.h"

namespace perfmgr::sweep {

// Decides whether a reading is the port's own. Counter replies carry no GUID, so after LIDs move
// another device answers plausibly: a suspect reading is held until NodeInfo confirms the GUID. One
// with a surprising value is also read again, since a damaged reply would look like a clear.
class Vetting {
 public:
  Vetting(Roster& roster, CounterPoll& poll, SmpQueue& smps, Inspector& inspector)
      : roster_(roster), poll_(poll), smps_(smps), inspector_(inspector) {}

  // Moves a port that has just been read on to Done or Held.
  void judge(PortIndex port, Instant now);

  // Holds the device's readings, in the open sweep and from now on, until it is confirmed.
  void doubt(DeviceIndex device, Instant now);

  // Checks the next few devices' GUIDs, for a move that no reading gave away.
  void audit();
  // Before a sweep closes: while one reading of a device is held, so are its others.
  void hold_siblings();
  // Confirms the doubted devices that have no reading held, so that side polls can go on.
  void settle_doubts();
  bool idle() const { return confirming_ == 0; }

  // Makes a reading that is Done the port's last verified one, and says how it moved.
  Movement accept(PortIndex port);

  // Ports that were found to count faster than their link, since the last call.
  std::vector<PortKey> take_over_line_rate() { return std::exchange(over_line_rate_, {}); }

 private:
  bool follows_last(const PolledPort& port, Instant now) const;
  bool disagrees_with_far_end(const PolledPort& port, Instant now) const;
  void judge_second_reading(PortIndex port, const Reading& first, Instant now);
  void hold(PortIndex port);
  void confirm(DeviceIndex device);
  void take_identity(DeviceIndex device, const SmpQueue::Answer& answer);
  void release_held(DeviceIndex device, Instant asked);
  void drop_held(DeviceIndex device, Instant now);

  Roster& roster_;
  CounterPoll& poll_;
  SmpQueue& smps_;
  Inspector& inspector_;

  struct Surprise {
    Reading reading;
    bool confirmed = false;  // so the port's next reading is the second opinion
    uint8_t epoch = 0;
  };
  std::unordered_map<PortIndex, Surprise> surprises_;
  std::vector<PortKey> over_line_rate_;
  DeviceIndex audit_cursor_ = 0;
  size_t confirming_ = 0;
};

}  // namespace perfmgr::sweep
