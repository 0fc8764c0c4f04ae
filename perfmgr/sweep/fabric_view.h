#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "discovery/directed_paths.h"

namespace perfmgr::sweep {

// What the sweep knows of the fabric. Changes collect until refresh() makes a new topology of them,
// so that a sweep sees one topology and a burst of changes costs one copy.
class FabricView {
 public:
  explicit FabricView(std::shared_ptr<const Topology> known);

  const std::shared_ptr<const Topology>& topology() const { return topology_; }
  const discovery::DirectedPaths& routes() const { return *routes_; }

  // Whether a directed route can ask about the port whatever its link is doing.
  bool can_be_asked(PortKey port) const;

  // Of the ports that can be asked: links that are down; those that are up, but not yet active with
  // a LID at both ends; and one end of each of the rest.
  const std::vector<PortKey>& down_ports() const { return down_; }
  const std::vector<PortKey>& unsettled_ports() const { return unsettled_; }
  const std::vector<PortKey>& up_ports() const { return up_; }

  // Each node has just the port that was seen: one that is down, or the two ends of a link.
  void saw(Node node);
  void saw(Node near, Node far);
  void saw_tick(Guid node, uint8_t tick) { ticks_.emplace_back(node, tick); }

  // A scan takes seconds. What is seen to change meanwhile is newer than what it brings.
  void scan_started();
  bool has_unmerged_scan() const { return scan_.has_value(); }
  const std::optional<Topology>& unmerged_scan() const { return scan_; }
  void scan_ended(std::optional<Topology> scan);

  struct Change {
    bool cabling = false;          // false if only ticks are new
    std::vector<Guid> unexplored;  // switches that a link check found, new or back
  };
  std::optional<Change> refresh();

 private:
  void index();

  std::shared_ptr<const Topology> topology_;
  std::optional<discovery::DirectedPaths> routes_;
  std::vector<PortKey> down_, unsettled_, up_;

  Topology seen_;
  std::vector<std::pair<Guid, uint8_t>> ticks_;
  std::optional<Topology> scan_;
  bool scanning_ = false;
  std::vector<Topology> seen_during_scan_;
};

}  // namespace perfmgr::sweep
