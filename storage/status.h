#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/retention.h"

namespace perfmgr::storage {

struct DiskUse {
  uint64_t file_bytes = 0;  // with the write-ahead log
  uint64_t free_bytes = 0;  // on its file system
};

DiskUse disk_use(const std::string& path);
// 0 if there is no such file.
uint64_t file_size(const std::string& path);

struct Status {
  int format = 0;
  RunInfo run;  // of the last daemon to open the file
  Retention retention;
  bool recording = false;  // a daemon holds the lock
  std::optional<SweepStats> last_sweep;
  uint64_t sweep_count = 0;  // ever committed
  // What each tier reaches over; none if it is empty.
  std::optional<Period> samples;
  std::optional<Period> minutes;
  std::optional<Period> hours;
  std::optional<Period> events;
  std::optional<Time> earliest;   // that any granularity can answer for
  std::optional<Period> excerpt;  // the file is a backup of this period alone
  DiskUse disk;
  std::vector<Guid> silent;     // as of the last sweep
  uint64_t damaged_chunks = 0;  // that the daemon has met; Reader::verify looks for more
};

// A time of unbroken recording with the same settings, from its first sweep to its last.
struct Recording {
  Period period;
  Mode mode = Mode::Profile;
  Milliseconds interval{};

  bool operator==(const Recording&) const = default;
};

}  // namespace perfmgr::storage
