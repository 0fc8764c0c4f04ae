#pragma once

#include <functional>

#include "perfmgr/analysis/frame.h"

namespace perfmgr::analysis {

// The links that were stalled, full or faulty at some time in a period, found from its peaks. A
// trace can only lead along these, so the rest need not be read step by step.
class TroubledLinks {
 public:
  // The totals are parallel to the ends of the whole fabric.
  TroubledLinks(const LinkGraph& graph, const Subgraph& whole, std::span<const Summary> totals);

  void suspect(LinkId id) { troubled_[id] = true; }

  // The needed cables, and all cables of each switch that their trouble could come from. If
  // `needed` is empty, the cables of every switch with trouble.
  Subgraph subgraph(const std::function<bool(LinkId)>& needed) const;

 private:
  const LinkGraph& graph_;
  std::vector<bool> stalled_;   // at some time
  std::vector<bool> troubled_;  // stalled, full or faulty
  std::vector<bool> patchy_;    // known for only a part of the time, so its mean would mislead
  LinkId reference_ = 0;        // recorded for longest; it shows where the recording has gaps
};

}  // namespace perfmgr::analysis
