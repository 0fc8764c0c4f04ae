#pragma once

#include <functional>

#include "perfmgr/analysis/frame.h"
#include "perfmgr/analysis/steps.h"
#include "perfmgr/history/source.h"
#include "storage/query.h"

namespace perfmgr::analysis {

// A fabric's links through a period. The cabling is that of its end; states and rates begin as they
// were at its start.
class LinkHistory {
 public:
  LinkHistory(history::Source& source, Period period);

  const LinkGraph& graph() const { return graph_; }
  std::vector<LinkId> changed_links() const;
  // Takes in the changes of a longer period too. The cabling stays as it is.
  void widen(Period period);
  // Applies the changes that came before that time, and takes back the others.
  void move_to(Time time);
  // Visits each step that has samples, with the links as they were then. Those outside the subgraph
  // keep the loads that `frame` has.
  storage::Coverage read(const Subgraph& subgraph, SteppedPeriod stretch, Frame& frame,
                         const std::function<void(const Frame&)>& visit);

 private:
  struct Change {
    Time time;
    LinkId link;
    LinkRate before;  // both unknown if it went up or down
    LinkRate after;
    bool went_down = false;
  };

  std::vector<Change> read_changes(Period period);
  void apply(const Change& change, bool forwards);
  void use_mean_capacities(const Subgraph& subgraph, Frame& frame) const;

  history::Source& source_;
  Period period_;
  Topology topology_;
  LinkGraph graph_;
  std::vector<Change> changes_;
  size_t applied_ = 0;
};

}  // namespace perfmgr::analysis
