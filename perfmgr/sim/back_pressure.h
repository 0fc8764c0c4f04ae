#pragma once

#include <span>
#include <vector>

#include "perfmgr/sim/network.h"

namespace perfmgr::sim {

// The part of a flow that takes one path. Rates are in bytes a second.
struct Strand {
  std::span<const Index> hops;
  float weight = 1;         // in arbitration; those of one adapter port add up to 1
  float share = 1;          // of its flow's demand
  float rate = 0;           // what it wants, and after solving what it gets
  Index root = kNone;       // the full link that holds it back
  uint8_t held_at = 0;      // the hop where that is felt
  bool can_swerve = false;  // its flow has a free path, so its backlog stops short of the host
};

// One direction of a link, by its sending socket.
struct Channel {
  float line = 0;      // what the cable can carry
  float capacity = 0;  // less, if the receiver drains more slowly
  float bytes = 0;
  float packets = 0;
  float stalled = 0;     // share of time
  float backlogged = 0;  // share of time in which something that is held back waits here
  Index root = kNone;    // the full link because of which it lacks credits, or itself if it is one
};

// Shares out the links of a lossless network.
//
// All strands speed up together until they have what they want or a link is full. The strands on
// that link stop there, and their packets fill the buffers all the way back to their sources. Every
// other strand through one of those buffers takes turns with them, so it stops too, wherever it is
// going, and fills the buffers behind it in turn.
class BackPressure {
 public:
  // To be called whenever strands come, go or move.
  void set_strands(std::vector<std::span<Strand>> groups);

  // Lowers the strands' rates and sets the roots of strands and channels.
  void solve(std::span<Channel> channels);

  std::span<Strand* const> strands_on(Index channel, size_t channel_count);

 private:
  void index_strands(size_t channel_count);
  // The rate per weight at which the channel is full; infinite if it never is.
  float full_level(Index channel, std::span<const Channel> channels);
  void spread(Index root, float level, std::span<Channel> channels);

  std::vector<std::span<Strand>> groups_;
  std::vector<uint32_t> starts_;  // into crossings_, for each channel; empty until needed
  std::vector<Strand*> crossings_;
  std::vector<std::pair<float, Index>> filling_;  // a heap, lowest level first
  std::vector<Index> blocked_;
};

}  // namespace perfmgr::sim
