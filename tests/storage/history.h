#pragma once

#include <map>
#include <random>

#include "storage/reader.h"
#include "storage/store.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::test {

using namespace std::chrono_literals;

inline constexpr Time kMidnight{std::chrono::days(20'800)};
inline constexpr storage::Retention kKeepAll{.min_free_bytes = 0};

// A switch for every 40 links, each with a host at its other end. GUIDs use their highest bit.
Topology star_topology(size_t links);

// A store, the sweeps of a plausible fabric to feed it, and a naive twin of what it should hold.
class History {
 public:
  explicit History(size_t links = 2, RunInfo run = {.interval = 1s},
                   storage::Retention retention = kKeepAll, uint64_t seed = 1);

  // Moves the clock on. A port's first sweep is its baseline.
  SweepRecord next_sweep();
  void commit(const SweepRecord& record);
  // Commits and maintains, as the daemon does.
  void record(size_t sweeps);
  // Without closing the store first, as after a crash.
  void reopen();

  storage::SampleQuery everything() const { return {ports, Period::everything()}; }
  // From the twin.
  std::vector<Summary> expected_totals(const storage::SampleQuery& query) const;
  // From the file.
  std::map<PortKey, std::vector<Sample>> stored_samples(const storage::SampleQuery& query) const;
  storage::Reader reader() const { return storage::Reader(path); }

  ScratchFolder folder;
  std::string path = folder.path("history.db");
  RunInfo run;
  storage::Retention retention;
  std::mt19937_64 random;
  Time now = kMidnight;
  std::shared_ptr<const Topology> topology;
  std::shared_ptr<const Names> names;
  std::vector<PortKey> ports;
  std::unique_ptr<storage::Store> store;

  std::map<PortKey, std::vector<Sample>> samples;
  Ledger ledger;
};

bool intact(storage::Database& database);
bool same_tallies(const Ledger& a, const Ledger& b);

}  // namespace perfmgr::test
