#pragma once

#include <memory>
#include <mutex>

#include "fabric/route_state.h"
#include "fabric/sweep_record.h"
#include "perfmgr/health/settings.h"
#include "perfmgr/health/unsaved.h"

namespace perfmgr::cabling {
struct Defect;
}

namespace perfmgr::storage {
class Database;
class Store;
}  // namespace perfmgr::storage

namespace perfmgr::health {

class Evaluator;
class UnstoredSweeps;
struct Changes;
struct RecorderState;

// Keeps an Evaluator in step with the database. It opens no write transaction: for each sweep, the
// recorder calls judge_and_save() inside its own, and then committed() or commit_failed(). Call it
// from the thread that owns the store.
class Monitor {
 public:
  // Throws Error if the store cannot be read.
  Monitor(storage::Store& store, const RunInfo& run, Settings settings);
  ~Monitor();

  // Before the first sweep after a step of the clock.
  void follow_clock(Milliseconds step);

  // The routes are judged with the next sweep. Some entries may then need to be read again.
  void follow_routes(const RouteState& routes) { routes_ = routes; }
  const std::vector<RouteEntry>& suspect_routes() const;
  // So are the single nodes that ignore SMPs.
  void set_ignoring_smps(std::vector<Guid> nodes) { ignoring_smps_ = std::move(nodes); }

  // Throws Error if the database does.
  void judge_and_save(storage::Database& database, const SweepRecord& record);
  void committed();
  // Judges the record if the transaction failed before that. The findings wait for the next commit.
  void commit_failed(const SweepRecord& record, std::string_view problem);

  // Null unless the last commit failed. From any thread.
  std::shared_ptr<const Unsaved> unsaved() const;
  // A clause for people, or empty. It is judged with the following sweeps. From any thread.
  void set_remote_write_problem(std::string problem);

  void reconfigure(const RunInfo& run, Settings settings);

 private:
  void load(storage::Database& database);
  void read_state(storage::Database& database, const SweepRecord& record);
  void take_in_actions(storage::Database& database);
  RecorderState recorder_state() const;
  void judge(const SweepRecord& record);
  void publish(std::shared_ptr<const Unsaved> unsaved);

  const storage::Store& store_;
  RunInfo run_;
  Settings settings_;
  std::unique_ptr<Evaluator> evaluator_;
  int64_t stamp_ = 0;                 // of the stored state that evaluator_ agrees with
  int64_t saved_stamp_ = 0;           // what the file will have if the open transaction commits
  std::unique_ptr<Changes> changes_;  // since stamp_
  std::unique_ptr<UnstoredSweeps> unstored_;  // null unless the last commit failed
  std::shared_ptr<const std::vector<cabling::Defect>> saved_plan_defects_;
  std::string failing_routes_;
  RouteState routes_;
  std::vector<Guid> ignoring_smps_;
  uint64_t sweeps_judged_ = 0;
  bool judged_ = false;  // the sweep that is being committed

  mutable std::mutex mutex_;
  std::shared_ptr<const Unsaved> unsaved_;
  std::string remote_write_problem_;
};

}  // namespace perfmgr::health
