#pragma once

#include "base/boot.h"
#include "fabric/route_state.h"
#include "fabric/sweep_record.h"

namespace perfmgr::sweep {

// What a sweep read. Readings are cumulative, so dropping a whole result loses no count.
struct Result {
  uint64_t number = 0;  // counts from 1
  SweepStats stats;
  std::shared_ptr<const Topology> topology;
  std::vector<Reading> readings;  // verified, in the order of the plan
  std::vector<SlowReading> details;
  std::vector<Event> events;
  std::vector<Guid> silent;
  std::optional<SubnetManagers> managers;  // none until they have been looked for
  bool smps_ignored = false;               // by the whole fabric
  std::vector<Guid> ignoring_smps;         // single nodes that do
  std::optional<Boot> boot;                // none unless the times are from this machine's clock
  RouteState routes;
};

// The next sweep does not repeat events and details, so those of a dropped result are kept for it,
// up to a number that bounds the memory that a dead disk can cost.
template <typename Item>
void append_bounded(std::vector<Item>& kept, const std::vector<Item>& more) {
  constexpr size_t kMostKept = 100'000;
  if (kept.size() < kMostKept) kept.insert(kept.end(), more.begin(), more.end());
}

}  // namespace perfmgr::sweep
