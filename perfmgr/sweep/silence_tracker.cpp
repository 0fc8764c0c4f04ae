#include "perfmgr/sweep/silence_tracker.h"

namespace perfmgr::sweep {
namespace {

constexpr std::chrono::hours kRelapseWithin{1};
constexpr std::chrono::minutes kStableAfter{15};

constexpr const char* kSilentDetail =
    "its link is up, but it answers no counter query, or no NodeInfo to confirm one";

}  // namespace

void SilenceTracker::report(const Targets& targets, Instant now, Time time, Result& result) {
  for (DeviceIndex index = 0; index < targets.devices.size(); ++index) {
    const Device& device = targets.devices[index];
    const auto found = silences_.empty() ? silences_.end() : silences_.find(index);
    Silence* silence = found == silences_.end() ? nullptr : &found->second;
    if (device.silent) {
      result.silent.push_back(device.key.node);
      if (silence && silence->open) {
        silence->last_silent = now;
      } else if (device.backoffs > 1) {  // a device that has gone is found out before this
        silences_[index] = {true, silence && now < silence->last_silent + kRelapseWithin, now};
        result.events.push_back({time, EventKind::Silent, device.key, {}, kSilentDetail});
      }
    } else if (silence && silence->open && device.capabilities && !device.unconfirmed_since &&
               (!silence->relapse || now >= silence->last_silent + kStableAfter)) {
      silence->open = false;
      const char* detail = silence->relapse ? "it has kept answering" : "it answers again";
      result.events.push_back({time, EventKind::Answering, device.key, {}, detail});
    }
  }
  result.stats.silent_devices = result.silent.size();
}

}  // namespace perfmgr::sweep
