#pragma once

#include <unordered_map>

#include "perfmgr/health/backlog.h"
#include "perfmgr/health/memory.h"

namespace perfmgr::health {

using Memories = std::unordered_map<PortKey, Memory>;

// Every subject's memory, and which have changed.
class Notebook {
 public:
  explicit Notebook(Memories memories) : memories_(std::move(memories)) {}

  // An empty memory for a subject that has none.
  const Memory& read(PortKey key) const;
  Memory& edit(PortKey key);
  const Memories& all() const { return memories_; }

  // Says that the subject is in a bad state at this sweep, and gives since when.
  Time in_state(PortKey key, Rule rule, Time now);
  // Forgets what is too old, and the states that were not seen again, unless `fabric_unseen`.
  void end_sweep(Time now, bool fabric_unseen);
  // Drops the evidence behind a finding, so that the rule starts afresh.
  void forget(PortKey key, const Finding& finding);

  // An empty memory among them is to be deleted.
  std::vector<std::pair<PortKey, Memory>> take_changed(size_t most);

 private:
  Memories memories_;
  Backlog changed_;
  std::unordered_set<PortKey> seen_in_state_;
};

}  // namespace perfmgr::health
