#pragma once

#include "fabric/counters.h"
#include "perfmgr/history/scope.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::history {

// What one row of a report is about.
enum class Per : uint8_t { Port, Link, Host, Switch, All };

// A scope's ports, divided into groups. For a host or a switch, other ports are left out. A link's
// first port is its upper end; it has a second if the scope has the far end. A port that is
// superseded is there in its successor.
class Groups {
 public:
  Groups(const Scope& scope, Per per);

  const Scope& scope() const { return scope_; }
  Per per() const { return per_; }
  size_t size() const { return starts_.size() - 1; }
  // Positions in the scope.
  std::span<const uint32_t> members(size_t group) const {
    return std::span(members_).subspan(starts_[group], starts_[group + 1] - starts_[group]);
  }
  // What a member adds to its group. A link's second port carries the traffic of the first again.
  CounterSet counters_of(size_t member, CounterSet counters) const {
    return per_ == Per::Link && member > 0 ? counters - kTrafficCounters : counters;
  }
  // Every group, in the order of their names.
  std::vector<size_t> by_name() const;

  // What says which group a row is about: a port and its far end, a host or a switch.
  std::vector<reports::Column> columns() const;
  reports::Row cells(size_t group) const;

 private:
  void group_links();
  // The ports of the wanted types of node, by whatever `key` gives for a position.
  template <typename Key>
  void group_nodes(bool (*wanted)(NodeType), Key key);
  void end_group() { starts_.push_back(members_.size()); }
  std::string host_of(size_t position) const;

  const Scope& scope_;
  Per per_;
  std::vector<uint32_t> members_;
  std::vector<uint32_t> starts_{0};
};

// The scope's positions by name and port number, less those that are superseded.
std::vector<size_t> positions_by_name(const Scope& scope);

}  // namespace perfmgr::history
