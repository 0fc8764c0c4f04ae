#pragma once

#include <algorithm>
#include <map>

#include "perfmgr/mad/mad.h"

namespace perfmgr::sweep {

// Stops the SMPs to devices that answer counter queries but no SMP. They then have an M_Key that we
// lack, and each SMP makes one of them send a trap to the subnet manager. If no device answers
// them, all SMPs stop.
class SmpGuard {
 public:
  bool blocks_all() const { return fabric_.blocks(); }
  bool blocks(Guid node) const {
    const auto found = nodes_.find(node);
    return blocks_all() || (found != nodes_.end() && found->second.blocks());
  }
  // Those that left their last NodeInfo unanswered.
  std::vector<Guid> ignoring_nodes() const {
    std::vector<Guid> ignoring;
    for (const auto& [node, gate] : nodes_) ignoring.push_back(node);
    return ignoring;
  }
  // Those that are blocked by themselves.
  std::vector<Guid> blocked_nodes() const {
    std::vector<Guid> blocked = ignoring_nodes();
    std::erase_if(blocked, [&](Guid node) { return !nodes_.at(node).blocks(); });
    return blocked;
  }
  bool blocks_any() const {
    return blocks_all() ||
           std::ranges::any_of(nodes_, [](const auto& entry) { return entry.second.blocks(); });
  }

  // A device that answers counter queries has left every try of a NodeInfo unanswered.
  void ignored(Guid node, Instant now) {
    if (blocks(node)) return;
    if (nodes_[node].ignored(now) == 1) fabric_.ignored(now);
  }
  // A device other than the local one has answered an SMP.
  void answered() { fabric_ = {}; }
  void answered(Guid node) {
    answered();
    nodes_.erase(node);
  }

  // Whether an SMP may be sent. While they are blocked, one that `can_probe` may from time to time.
  bool admits(Guid node, bool can_probe, Instant now) {
    if (!blocks(node)) return true;
    return can_probe && (blocks_all() ? fabric_ : nodes_.at(node)).probe(now);
  }

 private:
  static constexpr unsigned kMostIgnored = 3;  // with no SMP answered in between
  static constexpr std::chrono::seconds kFirstWait{15}, kLongestWait{600};

  class Gate {
   public:
    bool blocks() const { return ignored_ >= kMostIgnored; }
    unsigned ignored(Instant now) {
      wait_ = kFirstWait;
      next_probe_ = now + wait_;
      return ++ignored_;
    }
    bool probe(Instant now) {
      if (now < next_probe_) return false;
      wait_ = std::min(4 * wait_, kLongestWait);
      next_probe_ = now + wait_;
      return true;
    }

   private:
    unsigned ignored_ = 0;
    std::chrono::seconds wait_{};
    Instant next_probe_;
  };

  Gate fabric_{};
  std::map<Guid, Gate> nodes_;
};

}  // namespace perfmgr::sweep
