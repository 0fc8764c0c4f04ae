#pragma once

#include <deque>

#include "fabric/sweep_record.h"
#include "perfmgr/commands/input.h"

namespace perfmgr::commands {

// Follows the sweeps as they are committed, from --since and for --count of them, with the selected
// ports as they are at each. If no daemon is recording at the start, it ends at the last one.
class Follower {
 public:
  explicit Follower(Input& input);

  // Waits for the next sweep, and gives the period that holds its samples; none at the end.
  std::optional<Period> next();
  // Makes the latest sweep the next, for a view that has fallen behind.
  void catch_up();

  Time started() const { return started_; }
  const history::Scope& scope() const { return *scope_; }

 private:
  bool wait_for_sweep();
  void fetch();
  void refresh_scope(Period period);

  Input& input_;
  bool live_;
  uint64_t remaining_;
  Time fetched_until_;
  std::deque<SweepStats> waiting_;
  Time started_;
  std::optional<Time> read_until_;
  std::optional<history::Scope> scope_;
  Time scope_time_;
};

}  // namespace perfmgr::commands
