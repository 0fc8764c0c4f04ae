#pragma once

#include <map>

#include "perfmgr/sweep/result.h"

namespace perfmgr::sweep {

// As Differ, for what is read beside the sweep: growth is taken from the last reading that was
// committed, by this run or an earlier one.
class DetailDiffer {
 public:
  explicit DetailDiffer(std::vector<SlowReading> stored);

  // Adds the details and their readings to the record, also those of records that were not stored.
  void difference(const Result& result, const RunInfo& run, SweepRecord& record);
  void committed();

  // The port's next readings are baselines.
  void forget(PortKey port);

 private:
  using Key = std::pair<PortKey, uint16_t>;
  struct Last {
    Time time;
    std::optional<Instant> instant;  // none if an earlier run read it
    uint8_t layout = 0;
    std::vector<uint64_t> values;
  };

  static Last as_last(const SlowReading& read);
  static void add_growth(const Last& last, const SlowReading& read, const RunInfo& run,
                         SweepRecord& record);
  void take(const SlowReading& read, const RunInfo& run);

  std::map<Key, Last> last_;
  std::map<Key, SlowReading> unsaved_;
};

}  // namespace perfmgr::sweep
