#pragma once

#include <unordered_map>
#include <utility>

#include "perfmgr/sweep/counter_poll.h"
#include "perfmgr/sweep/link_checker.h"
#include "perfmgr/sweep/smp_guard.h"

namespace perfmgr::sweep {

// Decides whether a reading is the port's own. Counter replies carry no GUID, so after LIDs move
// another device answers plausibly: a suspect reading is held until NodeInfo confirms the GUID. One
// with a surprising value is also read again, since a damaged reply would look like a clear.
// While SMPs are blocked, a reading that follows from the last one passes unconfirmed.
class Verifier {
 public:
  Verifier(const Settings& settings, Targets& targets, CounterPoll& poll, SmpQueue& smps,
           LinkChecker& link_checker, SmpGuard& guard, const FabricView& view)
      : settings_(settings),
        targets_(targets),
        poll_(poll),
        smps_(smps),
        link_checker_(link_checker),
        guard_(guard),
        view_(view) {}

  // Moves a port that has just been read on to Done or Held.
  void verify(PortIndex port, Instant now);

  // Holds the device's readings, in the open sweep and from now on, until it is confirmed.
  void require_confirmation(DeviceIndex device, Instant now);

  // Checks the next few devices' GUIDs, for a move that did not show in any reading.
  void confirm_next_devices();
  // Checks its GUID, and so whether it answers SMPs at all.
  void confirm_node(Guid node);
  // To be called when most readings of a sweep are in. Holds those that are plausible, but that
  // another device could have given just as well. Later ones are screened as they come.
  void screen();
  bool has_screened() const { return screened_; }
  // To be called before a sweep closes. If one reading of a device is held, holds its others too.
  void end_sweep();
  // Confirms the devices that have no reading held, so that their background queries can go on.
  void confirm_remaining();
  bool idle() const { return confirming_ == 0; }

  // Makes a reading that is Done the port's last verified one.
  void accept(PortIndex port);

  // Ports that were found to count faster than their link since the last call, unless the link has
  // turned out to be faster meanwhile.
  std::vector<PortKey> take_over_line_rate();

 private:
  void verify_second_reading(PortIndex port, const Reading& first, Instant now);
  void pass(PortIndex port);
  void screen(DeviceIndex device);
  bool is_mistakable(const Device& device) const;
  void hold(PortIndex port);
  void hold_done(DeviceIndex device);
  void confirm(DeviceIndex device);
  void take_identity(DeviceIndex device, const SmpQueue::Answer& answer);
  void release_held(DeviceIndex device, Instant asked);
  void drop_held(DeviceIndex device, Instant now);

  const Settings& settings_;
  Targets& targets_;
  CounterPoll& poll_;
  SmpQueue& smps_;
  LinkChecker& link_checker_;
  SmpGuard& guard_;
  const FabricView& view_;

  struct Anomaly {
    Reading reading;
    bool confirmed = false;  // the GUID was right, so the port is being read a second time
    uint8_t epoch = 0;
  };
  std::unordered_map<PortIndex, Anomaly> anomalies_;
  std::vector<std::pair<PortIndex, float>> over_line_rate_;  // with the words a second it outran
  DeviceIndex confirm_cursor_ = 0, screen_cursor_ = 0;
  bool screened_ = false;
  bool ever_confirmed_ = false;
  size_t screen_allowance_ = 0;
  size_t confirming_ = 0;
};

}  // namespace perfmgr::sweep
