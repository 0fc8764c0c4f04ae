#pragma once

#include <array>
#include <vector>

#include "perfmgr/analysis/paths.h"

namespace perfmgr::analysis {

// A link that is neither full nor stalled on average may have been full in unseen bursts.
inline constexpr float kUnseenBursts = 0.05F;

inline float square(float x) { return x * x; }

// What is wrong with each link by itself, in the latest frame and lately.
class LinkStates {
 public:
  LinkStates(const LinkGraph& graph, const Subgraph& subgraph);

  // Frames come in time order, and each must outlive the questions about it.
  void update(const Frame& frame);

  bool erring(LinkId id) const;
  // Whether its errors filled their counter, and so may go on at any rate.
  bool errors_uncounted(LinkId id) const { return memory_[id].errors_overflowed; }
  bool faulty(LinkId id) const;
  // Whether it was seen to be full in a part of the frame, or shortly before.
  bool bursting(LinkId id) const;
  // The number of the frame since which it has been full or stalled; negative if it is neither.
  int32_t onset(LinkId id) const { return memory_[id].onset; }
  // The number of the last frame in which it was full; negative if there was none.
  int32_t last_full(LinkId id) const { return memory_[id].last_full; }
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
    bool errors_overflowed = false;
  };

  bool counted_errors(LinkId id) const;

  const LinkGraph& graph_;
  const Subgraph& subgraph_;
  const Frame* frame_ = nullptr;
  int32_t frame_number_ = -1;
  std::vector<Memory> memory_;
};

// Names a root from one frame to the next: a cable, or a bundle such as one switch's uplinks.
using RootKey = uint32_t;

struct Cause {
  RootKey root = 0;
  float share = 0;
};

// The likeliest roots of a link's stall, the likeliest first. Unused places have no share.
using Causes = std::array<Cause, 3>;

struct HeldLink {
  LinkId link = 0;
  float stall = 0;
  bool measured = true;  // or inferred, because the port's PortXmitWait is stuck or missing
  Causes causes;
};

struct RootLink {
  LinkId link = 0;
  RootKey root = 0;
  float blame = 0;  // the stall of the links that feed it directly, and its own
  bool faulty = false;
  bool errors_uncounted = false;
};

struct Trace {
  std::vector<HeldLink> held;
  std::vector<RootLink> roots;
};

// Follows stalls downstream to where they start.
//
// A port stalls when the switch at its far end returns no credit, and a switch returns none while
// the packets that it holds wait for an output that is full or stalled itself. So a stall leads to
// those outputs, and on from the stalled ones, until it ends at a link that is full, at a host that
// returns no credit, or at a switch whose outputs explain nothing. Counters do not say which input
// feeds which output, so each step is shared out by likelihood, among the outputs that the
// forwarding tables allow or, without them, a tree.
class Tracer {
 public:
  // `paths` may be null. They count only in Static mode.
  Tracer(const LinkGraph& graph, const Subgraph& subgraph, const Paths* paths = nullptr);

  // Frames come in time order. The result lasts until the next call.
  const Trace& trace(const Frame& frame);
  const LinkStates& states() const { return states_; }

 private:
  enum class Visit : uint8_t { New, Open, Done };
  struct Output {
    LinkId link;
    float pressure;
  };
  struct OutputRange {
    uint32_t first = 0;
    uint32_t past = 0;
    bool listed = false;
  };
  class Blend;

  OutputRange outputs(NodeId node);
  bool routed(LinkId input, LinkId output) const;
  float likelihood(LinkId input, float stall, const Output& output) const;
  Causes explain(LinkId input, float stall, unsigned depth);
  const Causes& causes_of_stall(LinkId id, unsigned depth);
  void follow(LinkId output, float weight, float stall, unsigned depth, Blend& blend);
  std::optional<LinkId> host_at_end_of_chain(LinkId first) const;
  std::optional<LinkId> output_as_full(LinkId input) const;
  std::optional<LinkId> only_heavy_output(LinkId input, float heavy) const;
  RootKey blame(LinkId id, float stall);
  void infer_hidden_stalls(NodeId node);
  void add_faulty_links();
  void add_crowded_links();

  const LinkGraph& graph_;
  const Subgraph& subgraph_;
  const Paths* paths_;
  mutable std::unordered_map<LinkId, std::bitset<256>> onward_ports_;
  LinkStates states_;
  const Frame* frame_ = nullptr;
  std::vector<Visit> visits_;
  std::vector<Causes> causes_;
  std::vector<int32_t> root_positions_;  // in trace_.roots, by link
  std::vector<OutputRange> output_ranges_;
  std::vector<Output> outputs_;
  Trace trace_;
};

}  // namespace perfmgr::analysis
