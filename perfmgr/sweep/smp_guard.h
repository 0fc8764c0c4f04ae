#pragma once

#include <algorithm>

#include "perfmgr/mad/mad.h"

namespace perfmgr::sweep {

// Stops the SMPs when devices answer counter queries but no SMP. They then have an M_Key that we
// lack, and each SMP makes one of them send a trap to the subnet manager.
class SmpGuard {
 public:
  bool blocks() const { return ignored_ >= kMostIgnored; }

  // A device that answers counter queries has left every try of a NodeInfo unanswered.
  void ignored(Instant now) {
    if (blocks() || ++ignored_ < kMostIgnored) return;
    wait_ = kFirstWait;
    next_probe_ = now + wait_;
  }
  // A device other than the local one has answered an SMP.
  void answered() { ignored_ = 0; }

  // Whether an SMP may be sent. While they are blocked, one that `can_probe` may from time to time.
  bool admits(bool can_probe, Instant now) {
    if (!blocks()) return true;
    if (!can_probe || now < next_probe_) return false;
    wait_ = std::min(4 * wait_, kLongestWait);
    next_probe_ = now + wait_;
    return true;
  }

 private:
  static constexpr unsigned kMostIgnored = 3;  // with no SMP answered in between
  static constexpr std::chrono::seconds kFirstWait{15}, kLongestWait{600};

  unsigned ignored_ = 0;
  std::chrono::seconds wait_{};
  Instant next_probe_;
};

}  // namespace perfmgr::sweep
