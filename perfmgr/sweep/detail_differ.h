#pragma once

#include <map>

#include "perfmgr/sweep/result.h"

namespace perfmgr::sweep {

// As Differ, for what is read beside the sweep: growth is taken from the last reading that was
// committed, by this run or an earlier one.
class DetailDiffer {
 public:
  explicit DetailDiffer(std::vector<DetailReading> stored);

  // Adds the details and their readings to the record, also those of records that were not stored.
  void difference(const Result& result, const RunInfo& run, SweepRecord& record);
  void committed();

  // The port's next readings are baselines.
  void forget(PortKey port);

 private:
  using Key = std::pair<PortKey, PmaAttribute>;
  struct Last {
    Time time;
    std::optional<Instant> instant;  // none if an earlier run read it
    bool rs_fec = false;
    std::vector<uint64_t> values;
  };

  static Last as_last(const DetailRead& read);
  static void add_growth(const Last& last, const DetailRead& read, const RunInfo& run,
                         SweepRecord& record);
  void take(const DetailRead& read, const RunInfo& run);

  std::map<Key, Last> last_;
  std::map<Key, DetailRead> unsaved_;
};

}  // namespace perfmgr::sweep
