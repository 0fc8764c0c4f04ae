#pragma once

#include <string>

#include "base/time.h"

namespace perfmgr::test {

// A history for timing queries. Its last hour is as dense as a real one. Before that there are few
// sweeps, which leave the same rollups of days. A still and a lived-in one sweep at the same times.
struct Month {
  std::string database;
  std::string fabric = "fattree:8:4";
  Time end = std::chrono::sys_days(std::chrono::year(2026) / 6 / 30) + std::chrono::hours(12);
  Milliseconds interval = std::chrono::seconds(10);  // in the last hour
  unsigned days = 31;
  // Of the whole cluster, spread over the days, with the last in the last hour.
  unsigned reboots = 5;
  // Those reboots, and besides: hosts that reboot alone, flaps, narrow links, bad cables, stuck
  // counters, replaced adapters and cables, renamed hosts, reroutes, and restarts of the daemon.
  bool lived_in = true;
  double trouble = 1;  // scales those others
};

void write(const Month& month);

}  // namespace perfmgr::test
