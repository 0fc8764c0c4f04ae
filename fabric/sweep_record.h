#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fabric/event.h"
#include "fabric/ledger.h"
#include "fabric/names.h"
#include "fabric/slow_reading.h"
#include "fabric/subnet_manager.h"

namespace perfmgr {

enum class Mode : uint8_t { Profile, Health };

constexpr std::string_view to_string(Mode mode) {
  return mode == Mode::Profile ? "profile" : "health";
}

struct Shard {
  unsigned number = 1;  // counts from 1
  unsigned count = 1;

  bool operator==(const Shard&) const = default;
};

// What a daemon was started to do.
struct RunInfo {
  Mode mode = Mode::Profile;
  Milliseconds interval{10'000};
  bool simulated = false;
  bool one_shot = false;  // it exits after a set number of sweeps, as under cron
  Shard shard;
  bool imported = false;  // its sweeps are snapshots from the files of other tools

  bool operator==(const RunInfo&) const = default;
};

struct SweepStats {
  Time started;
  Milliseconds took{};
  uint32_t ports_planned = 0;
  uint32_t ports_read = 0;
  uint32_t mads = 0;
  uint32_t timeouts = 0;
  uint32_t bad_replies = 0;
  uint32_t silent_devices = 0;
  uint32_t window = 0;
  uint32_t sweeps_dropped = 0;  // since the last one that was stored, because the disk was behind
  bool late = false;            // it overran its interval
  bool local_port_down = false;

  bool operator==(const SweepStats&) const = default;
};

// What one sweep adds to the history.
struct SweepRecord {
  SweepStats stats;
  // Never null. Each is the same object as in the sweep before, unless something changed.
  std::shared_ptr<const Topology> topology;
  std::shared_ptr<const Names> names;
  // At most one of each for a port, which may have both. The ledger takes the baselines first.
  std::vector<Baseline> baselines;
  // In the order of the plan, which is stable and has a link's ends side by side. In health mode
  // they know errors alone, and only those with growth or a clear are stored.
  std::vector<Sample> samples;
  std::vector<DetailSample> details;  // what the counters in `slow_readings` counted
  std::vector<Event> events;
  std::vector<Guid> silent;  // nodes that are present but answer no counter query
  // With those of sweeps that could not be stored. The next details are taken from these.
  std::vector<SlowReading> slow_readings;
  std::optional<SubnetManagers> managers;  // none if they have not been looked for
  bool smps_ignored = false;               // devices answer counter queries but no SMP
};

}  // namespace perfmgr
