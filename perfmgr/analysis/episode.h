#pragma once

#include "perfmgr/analysis/tracer.h"

namespace perfmgr::analysis {

enum class RootKind : uint8_t {
  Incast,      // a host's link is full
  SlowDrain,   // a host returns credit more slowly than its link could carry
  Overloaded,  // a link between switches is full, and so are its equals, if it has any
  Uneven,      // one is full while its equals have room
  Degraded,    // it runs below its rate, or has errors
  Unexplained,
};
inline constexpr size_t kRootKinds = 6;

enum class Confidence : uint8_t {
  Low,     // the stalls lead here, but the root was not seen to be full, or counts do not add up
  Medium,  // the root was seen, but the stalls behind it are inferred, or it was full only in
           // bursts
  High,    // the root and the stalls behind it were both measured
};

std::string_view to_string(RootKind kind);  // "slow_drain"
std::string_view to_string(Confidence confidence);

// A port that waited because of an episode's root.
struct Victim {
  LinkId link = 0;
  float stalled_seconds = 0;
  bool measured = true;
  float bytes_before = kUnknown;  // a second, shortly before it was caught up
  float bytes_during = 0;
};

// Reports list no more ports than this.
inline constexpr size_t kMostListed = 64;

// Ports, the worst first, and how many there were.
struct Victims {
  std::vector<Victim> worst;
  size_t count = 0;
};

// A switch forwards what it takes in. Beyond this difference, its counts are not of one moment.
inline constexpr float kMostImbalance = 0.1F;

// A link that is this busy over an episode, edges and pauses included, had a standing queue.
inline constexpr float kBacklog = 0.85F;

// What the root link did, as a mean over the episode.
struct RootEvidence {
  float utilisation = 0;
  float stall = 0;
  float peer_utilisation = kUnknown;  // of the links that could have taken its traffic
  float peers_down = 0;
  float errors = 0;         // a second
  float imbalance = 0;      // between what entered and left its switch, as a part of the larger
  float unseen_beyond = 0;  // the part of the next switch's ports whose stall is unknown

  float busy() const { return or_zero(utilisation) + or_zero(stall); }
};

// A stretch of time in which stalls led to one root.
struct Episode {
  Period period;  // what its seconds are counted over
  Period extent;  // the whole of it, which is more only after EpisodeFinder::count_only
  uint32_t first_frame = 0;
  uint32_t last_frame = 0;
  RootKey key = 0;
  RootKind kind{};
  Confidence confidence{};
  LinkId root = 0;
  std::vector<LinkId> fellow_roots;  // of its bundle, where they were to blame as well; in order
  LinkRate rate;
  LinkRate expected_rate;
  RootEvidence evidence;
  float stalled_seconds = 0;   // added up over the victims
  float measured_seconds = 0;  // the part that is not inferred
  Victims ports;               // all that waited; only the first kMostListed are kept
  Victims senders;             // all the adapters that probably loaded the root
  Victims slowed;              // all the adapters that were held up and did not send more
  bool senders_rose = false;   // else they are merely all that fed the stalled links
  float interest = 0;          // in seconds; see EpisodeFinder

  // By which episodes are ranked.
  float severity() const { return stalled_seconds * (confidence == Confidence::Low ? 0.25F : 1); }
};

// What one frame says about a root link.
RootEvidence observe_root(const LinkGraph& graph, const Frame& frame, LinkId root);
RootKind classify(const Link& link, const Load& load, const RootEvidence& evidence, bool faulty);
Confidence judge_confidence(const Episode& episode);

}  // namespace perfmgr::analysis
