#pragma once

#include <functional>
#include <map>
#include <set>

#include "fabric/sweep_record.h"

namespace perfmgr::sweep {

// As Differ, for slow readings: growth is taken from the last reading that was committed, by this
// run or an earlier one.
class DetailDiffer {
 public:
  // As storage::Store::last_reading.
  using LastReading = std::function<std::optional<SlowReading>(PortKey, uint16_t source)>;

  explicit DetailDiffer(LastReading committed) : committed_(std::move(committed)) {}

  // Adds the readings and their growth to the record, also those of records that were not stored.
  void difference(std::span<const SlowReading> readings, const RunInfo& run, SweepRecord& record);
  void committed();

  // The port's next readings are baselines.
  void forget(PortKey port) { forgotten_[port].clear(); }

 private:
  std::optional<SlowReading> last_committed(const SlowReading& reading) const;

  LastReading committed_;
  std::vector<SlowReading> unsaved_;
  std::map<PortKey, std::set<uint16_t>> forgotten_;  // with the sources that have been read since
};

}  // namespace perfmgr::sweep
