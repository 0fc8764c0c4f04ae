#pragma once

#include "naming/tenure.h"
#include "perfmgr/history/source.h"
#include "perfmgr/reports/cell.h"

namespace perfmgr::history {

// What the nodes were called at the end of one period. It is a value: nothing that is asked later,
// of it or of the source, changes its answers. The source must outlive it.
class PeriodNames {
 public:
  // The present names.
  explicit PeriodNames(Source& source);
  PeriodNames(Source& source, Period period);

  // The same, except that these nodes go by the names that a selector picked them by.
  PeriodNames with_picked(std::unordered_map<Guid, naming::Picked> picked) const;

  Period period() const { return period_; }
  const Names& all() const;
  // Null if the node has no name. For a few nodes, this is quicker than all().
  const NodeName* find(Guid node) const;
  // The node's name, or else its GUID.
  std::string text(Guid node) const { return named(PortKey{node, 0}).name; }
  reports::NamedPort named(PortKey port) const { return *named(std::optional(port)); }
  // As it was called at a time in the period, if one is given.
  std::optional<reports::NamedPort> named(const std::optional<PortKey>& port,
                                          std::optional<Time> time = {}) const;

  // The time for which a node counts: when it had the name that it was picked by. Nearly always,
  // that is all of time.
  const Periods& tenure(Guid node) const;
  // The hosts of the nodes that have changed theirs since the period began.
  const naming::Tenures& moves() const { return moves_; }

 private:
  std::shared_ptr<StoredNames> stored_;
  Period period_;
  naming::Tenures moves_;
  std::unordered_map<Guid, naming::Picked> picked_;
  mutable std::shared_ptr<const Names> all_;  // made on first use, if any node has moved
};

}  // namespace perfmgr::history
