#pragma once

#include "tests/health/trials/faults.h"

// The daemon's own sweep, store and default rules, on a simulated fabric and a virtual clock.
namespace perfmgr::health::trials {

struct Detection {
  std::optional<size_t> sweeps;  // until it was an incident in the right place
  bool in_time = false;
  std::vector<std::string> false_incidents;
};

// Plants the fault in a busy fabric with old errors, in which other hosts reboot.
Detection plant(const Fault& fault, Setup setup);

struct QuietRun {
  size_t sweeps = 0;
  size_t reboots = 0;
  size_t clears = 0;
  uint64_t timeouts = 0;
  uint64_t first_bytes = 0;  // of the file, after a sweep and at the end
  uint64_t last_bytes = 0;
  std::vector<std::string> false_incidents;
};

// A healthy fabric: old errors, reboots, reinstalled racks, outside clears, heavy congestion with
// its discards and lost queries, good links with rare bit errors, and a daemon restart each day.
QuietRun run_quietly(Milliseconds length, const Setup& setup);

struct Phase {
  std::string_view name;
  size_t incidents = 0;     // open at its end
  double most_seconds = 0;  // of CPU that a sweep took, with the simulator's
  double last_seconds = 0;
};

// An idle fabric that is healthy, then has that many bad cables, then loses half of its pods.
std::vector<Phase> run_storm(size_t bad_cables, const Setup& setup);

}  // namespace perfmgr::health::trials
