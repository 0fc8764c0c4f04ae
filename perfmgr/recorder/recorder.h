#pragma once

#include "perfmgr/health/store/monitor.h"
#include "perfmgr/recorder/route_recorder.h"
#include "perfmgr/recorder/settings.h"
#include "perfmgr/recorder/watched_map.h"
#include "perfmgr/sweep/differ.h"
#include "perfmgr/sweep/sweeper.h"
#include "storage/store.h"

namespace perfmgr::recorder {

// Stores the sweep and what the health rules make of it in one transaction. If that fails it throws
// Error; the sweep has still been judged, and the next commit that works stores the findings.
void commit_sweep(storage::Store& store, health::Monitor& monitor, const SweepRecord& record);

// Takes sweeps to the database: names the nodes, takes the deltas, has the health rules judge them,
// and commits it all at once. One thread at a time.
class Recorder {
 public:
  // Throws Error if the database cannot be used.
  explicit Recorder(Settings settings);

  const Settings& settings() const { return settings_; }
  storage::Store& store() { return store_; }
  const storage::Store& store() const { return store_; }
  health::Monitor& monitor() { return monitor_; }
  void reconfigure(Settings settings);

  // A sweeper that goes on from what is stored and a first scan, in this run's mode and interval.
  std::unique_ptr<sweep::Sweeper> start(const Topology& scan, sweep::Settings sweep);

  // The ports to read. It is the same object until that changes.
  const std::shared_ptr<const sweep::PortFilter>& scope() const { return scope_; }

  // Returns the sweep's statistics as stored. None if the disk refused it, which loses no count:
  // the next sample spans this sweep too.
  std::optional<SweepStats> record(const sweep::Result& result);
  // Those of the last sweep that was stored.
  const std::vector<DetailSample>& stored_details() const { return stored_details_; }

  // A slice of the store's upkeep, due after each record(). Returns whether more is waiting.
  bool maintain();

  // Tidies the file for a clean stop. Nothing is lost without it.
  void close(Time now);

 private:
  void update_names(const std::shared_ptr<const Topology>& topology, Time now);
  void take_labels(std::span<const SlowReading> readings);
  void update_scope();
  void follow_clock(const sweep::Result& result);
  SweepRecord make_record(const sweep::Result& result);
  void report_failure(std::string_view problem);

  Settings settings_;
  storage::Store store_;
  health::Monitor monitor_;
  sweep::Differ differ_;
  RouteRecorder routes_{store_.database()};
  WatchedMap map_;

  std::shared_ptr<const Topology> named_;  // the topology that names_ is for
  std::shared_ptr<const Names> names_;
  naming::PortLabels labels_;
  bool places_changed_ = false;  // since names_ was made
  // Selectors that match nothing are told of once, after the start and after a reload changes them.
  bool racks_checked_ = false, exclude_checked_ = false;
  std::shared_ptr<const sweep::PortFilter> scope_;

  std::optional<SubnetManagers> managers_;  // as last stored
  uint64_t last_committed_ = 0;
  // What has no cumulative counter to be recovered from waits here for a commit that works.
  std::vector<Event> events_;
  std::vector<DetailSample> stored_details_;
  std::string problem_;  // the last one logged
  bool failing_ = false;
};

}  // namespace perfmgr::recorder
