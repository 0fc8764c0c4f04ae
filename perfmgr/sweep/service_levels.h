#pragma once

#include "perfmgr/sweep/manager_watcher.h"
#include "perfmgr/sweep/targets.h"

namespace perfmgr::sweep {

// Takes each device's service level from the SA's path records, unless the operator has set one.
// Where the routing makes it depend on the path, a packet on another level can cause a credit loop.
//
// A round asks for a few paths. If they agree, their level is every device's; if not, it goes on to
// ask for all the others. Where no SA answers, the levels stay as they were, at first 0.
class ServiceLevels {
 public:
  ServiceLevels(const Settings& settings, Targets& targets, const ManagerWatcher& managers,
                SmpQueue& queue)
      : settings_(settings), targets_(targets), managers_(managers), queue_(queue) {}

  // Starts a round if one is due. To be called when the targets change, and before each request.
  void targets_changed();
  void tend(Instant now) {
    if (now >= next_round_ || has_new_devices_) start_round(now);
  }
  // The routes may have changed.
  void fabric_changed(Instant now);

  // Whether queries by LID must wait, since their level is being asked for the first time.
  bool holds_queries() const { return holding_ && !settings_.sl; }

 private:
  void start_round(Instant now);
  void ask_more();
  void take_path(DeviceIndex device, const SmpQueue::Answer& answer);
  void finish_round();

  const Settings& settings_;
  Targets& targets_;
  const ManagerWatcher& managers_;
  SmpQueue& queue_;

  std::vector<bool> asked_;           // for each device, ever
  std::vector<DeviceIndex> waiting_;  // of this round, the next one last
  size_t sample_left_ = 0;
  size_t sample_start_ = 0;
  unsigned in_flight_ = 0;
  uint16_t seen_ = 0;  // a bit for each level that this round has found
  uint8_t usual_ = 0;  // for a device that has not been asked about
  bool running_ = false, answered_ = false, failed_ = false;
  bool varies_ = false, has_new_devices_ = false, holding_ = true;
  Instant started_;
  Instant next_round_ = Instant::min();
};

}  // namespace perfmgr::sweep
