#pragma once

#include <memory>

#include "fabric/sweep_record.h"
#include "perfmgr/health/settings.h"
#include "perfmgr/health/unsaved.h"

namespace perfmgr::storage {
class Store;
}

namespace perfmgr::health {

// Judges each sweep and keeps the verdicts in the store. For the thread that owns the store.
class Monitor {
 public:
  // Throws Error if the store cannot be read.
  Monitor(storage::Store& store, const RunInfo& run, Settings settings);
  ~Monitor();

  // Commits the record and its verdicts together. If the store throws, so does this, but the record
  // has been judged all the same, and the next commit that works stores the verdicts.
  void commit(const SweepRecord& record);

  // Null unless the last commit failed. From any thread.
  std::shared_ptr<const Unsaved> unsaved() const;

  void reconfigure(const RunInfo& run, Settings settings);

 private:
  class Clerk;
  std::unique_ptr<Clerk> clerk_;
};

}  // namespace perfmgr::health
