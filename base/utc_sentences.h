#pragma once

#include <utility>

namespace perfmgr {

// While one lives, format_local() on its thread writes "2027-01-02T09:30:00Z" and not the local
// time. That is for a reader in another zone, who can then find and convert each time in a text.
class UtcSentences {
 public:
  explicit UtcSentences(bool wanted) : before_(std::exchange(active_, wanted)) {}
  UtcSentences(const UtcSentences&) = delete;
  UtcSentences& operator=(const UtcSentences&) = delete;
  ~UtcSentences() { active_ = before_; }

  static bool active() { return active_; }

 private:
  static inline thread_local bool active_ = false;
  bool before_;
};

}  // namespace perfmgr
