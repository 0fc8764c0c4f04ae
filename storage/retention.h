#pragma once

#include <cstdint>

#include "fabric/sweep_record.h"

namespace perfmgr::storage {

// How much history is kept. Ages count recorded time only, so neither a stopped daemon nor a clock
// that jumps ahead makes history expire. A coarser tier is kept at least as long as a finer one.
struct Retention {
  Milliseconds samples = std::chrono::days(7);
  Milliseconds minutes = std::chrono::days(30);  // five-minute rollups
  Milliseconds hours = std::chrono::days(730);
  Milliseconds events = std::chrono::days(730);  // also past topologies and closed incidents
  uint64_t max_bytes = 0;                        // 0 for no cap
  uint64_t min_free_bytes = 500'000'000;         // with less free disk, the file stops growing

  bool operator==(const Retention&) const = default;
};

// What a busy fabric adds to the file each day until retention sets in.
uint64_t estimate_bytes_per_day(size_t ports, const RunInfo& run);

// The size at which its file stops growing, if no cap stops it sooner.
uint64_t estimate_steady_bytes(size_t ports, const RunInfo& run, const Retention& retention);

}  // namespace perfmgr::storage
