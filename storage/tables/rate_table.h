#pragma once

#include <unordered_map>

#include "fabric/sweep_record.h"
#include "storage/query.h"
#include "storage/tables/registry.h"

// The table `rate_changes`. It repeats what `links` says in a form that is quick to read. A link
// that runs slowly for a while, as each host's does at every boot, also leaves its load in that
// time here, so that a query need not take the rollups around it apart.
namespace perfmgr::storage {

TableInfo rate_table();

// Each port's come oldest first. With `nodes`, it may leave out the changes of all others.
void read_rate_changes(Database& database, Period period, std::span<const Guid> nodes,
                       const RateVisitor& visit);

// Writes the table. It is a value, so that a commit that fails can leave it as it was.
class RateWriter {
 public:
  // To be called in every sweep, with the topology of the sweep before.
  void write(Database& database, const Topology& before, const SweepRecord& record, Mode mode);

 private:
  struct SlowLink {
    Time since;            // its last change
    double full_rate = 0;  // bytes a second, before it slowed down
    LoadSum load;
  };

  void add_samples(std::span<const Sample> samples, Period period);
  void note_change(RateChange& change);

  std::unordered_map<PortKey, SlowLink> slow_;
  Time last_sweep_;
};

}  // namespace perfmgr::storage
