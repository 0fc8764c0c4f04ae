#pragma once

#include "perfmgr/analysis/frame.h"

namespace perfmgr::analysis {

// A link that is neither full nor stalled on average may have been full in unseen bursts.
inline constexpr float kUnseenBursts = 0.05F;

inline float square(float x) { return x * x; }

// What is wrong with each link by itself, in the latest frame and lately.
class Symptoms {
 public:
  Symptoms(const LinkGraph& graph, const Focus& focus);

  // Frames come in time order, and each must outlive the questions about it.
  void update(const Frame& frame);

  bool erring(LinkId id) const;
  bool faulty(LinkId id) const;
  // Whether it was seen to be full in a part of the frame, or shortly before.
  bool bursting(LinkId id) const;
  // The number of the frame since which it has been full or stalled; negative if it is neither.
  int32_t onset(LinkId id) const { return memory_[id].onset; }
  // How likely it is to keep packets waiting, from 0 to about 1.
  float pressure(LinkId id) const;
  // The part of the time that a faulty link loses.
  float lost_capacity(LinkId id) const;

 private:
  struct Memory {
    int32_t onset = -1;
    int32_t last_full = -1000;
    int32_t last_error = -1000;
    float clean_bytes = kUnknown;  // what it carried before its errors began
    uint8_t stuck_error_counters = 0;
    bool errors_overflowed = false;  // so they may go on, uncounted
  };

  bool counted_errors(LinkId id) const;

  const LinkGraph& graph_;
  const Focus& focus_;
  const Frame* frame_ = nullptr;
  int32_t frame_number_ = -1;
  std::vector<Memory> memory_;
};

}  // namespace perfmgr::analysis
