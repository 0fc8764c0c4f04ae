#pragma once

#include "perfmgr/analysis/link_graph.h"
#include "perfmgr/history/source.h"

namespace perfmgr::analysis {

// A fabric's links through a period. The cabling is that of its end; states and rates begin as they
// were at its start.
class LinkHistory {
 public:
  LinkHistory(history::Source& source, Period period);

  const LinkGraph& graph() const { return graph_; }
  std::vector<LinkId> changed_links() const;
  // Applies the changes that came before that time.
  void advance_to(Time time);

 private:
  struct Change {
    Time time;
    PortKey port;
    LinkRate before;  // both unknown if it went up or down
    LinkRate after;
    bool went_down = false;
  };

  void load_changes(history::Source& source, Period period);
  void apply(const Change& change, bool forwards);

  Topology topology_;
  LinkGraph graph_;
  std::vector<Change> changes_;
  size_t applied_ = 0;
};

}  // namespace perfmgr::analysis
