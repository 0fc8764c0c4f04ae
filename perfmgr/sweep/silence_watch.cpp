#include "perfmgr/sweep/silence_watch.h"

namespace perfmgr::sweep {
namespace {

constexpr std::chrono::hours kRelapseWithin{1};
constexpr std::chrono::minutes kProbation{15};

constexpr const char* kSilentDetail =
    "its link is up, but it answers no counter query, or no NodeInfo to confirm one";

}  // namespace

void SilenceWatch::report(const Roster& roster, Instant now, Time time, Result& result) {
  for (DeviceIndex index = 0; index < roster.devices.size(); ++index) {
    const Device& device = roster.devices[index];
    const auto found = spells_.empty() ? spells_.end() : spells_.find(index);
    Spell* spell = found == spells_.end() ? nullptr : &found->second;
    if (device.silent) {
      result.silent.push_back(device.key.node);
      if (spell && spell->open) {
        spell->last_silent = now;
      } else if (device.backoffs > 1) {  // by its second probe, a look has found it gone if it is
        spells_[index] = {true, spell && now < spell->last_silent + kRelapseWithin, now};
        result.events.push_back({time, EventKind::Silent, device.key, {}, kSilentDetail});
      }
    } else if (spell && spell->open && device.capabilities && !device.doubted &&
               (!spell->relapse || now >= spell->last_silent + kProbation)) {
      spell->open = false;
      const char* detail = spell->relapse ? "it has kept answering" : "it answers again";
      result.events.push_back({time, EventKind::Answering, device.key, {}, detail});
    }
  }
  result.stats.silent_devices = result.silent.size();
}

}  // namespace perfmgr::sweep
