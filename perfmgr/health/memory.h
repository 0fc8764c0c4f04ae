#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "fabric/counters.h"
#include "fabric/shortfall.h"
#include "perfmgr/health/subject.h"
#include "perfmgr/health/window.h"

namespace perfmgr::health {

// The recent growth of one counter at one end of a cable.
struct Growth {
  PortKey port;
  Counter counter{};
  Time forget_at;
  std::vector<Bucket> buckets;

  bool operator==(const Growth&) const = default;
};

// Ups and downs of a link that are close enough together to be one reboot.
struct DropBurst {
  Time start;
  Time end;
  Milliseconds lead{};      // how long before `start` the first of them may have been
  uint64_t near_drops = 0;  // by each end's LinkDowned
  uint64_t far_drops = 0;
  uint64_t seen_drops = 0;  // that have an event
  bool restarted = false;   // a device on the cable restarted
  bool reported = false;    // it is over, and has had its event if it was a reboot

  uint64_t drops() const { return std::max({near_drops, far_drops, seen_drops}); }
  bool operator==(const DropBurst&) const = default;
};

// What the rules remember of one subject. A healthy one has none.
struct Memory {
  std::vector<Growth> growth;
  std::vector<DropBurst> bursts;
  Time forget_bursts_at;
  std::map<Rule, Time> states;  // bad states, each seen at every sweep since that time
  RateHistory rates;
  bool accepted_absence = false;

  void forget_errors() {
    growth.clear();
    bursts.clear();
  }
  // Whether it is a link that is down, or a switch that is lost.
  bool absent() const {
    return states.contains(Rule::LinkDown) || states.contains(Rule::RailDown) ||
           states.contains(Rule::SwitchGone) || states.contains(Rule::SwitchSilent);
  }
  bool empty() const {
    return growth.empty() && bursts.empty() && states.empty() && rates == RateHistory() &&
           !accepted_absence;
  }
  bool operator==(const Memory&) const = default;
};

// Every subject's memory, and which have changed.
class Memories {
 public:
  using Map = std::unordered_map<PortKey, Memory>;

  explicit Memories(Map memories) : memories_(std::move(memories)) {}

  // An empty memory for a subject that has none.
  const Memory& read(PortKey key) const;
  Memory& edit(PortKey key);
  const Map& all() const { return memories_; }

  // Says that the subject is in a bad state at this sweep, and gives since when.
  Time in_state(PortKey key, Rule rule, Time now);
  // Forgets what is too old, and the states that were not seen again, unless `fabric_unseen`.
  void end_sweep(Time now, bool fabric_unseen);
  // Drops the evidence behind a finding, so that the rule starts afresh.
  void forget(PortKey key, const Finding& finding);

  // Moves every time by a step of the clock, so that ages stay true.
  void follow_clock(Milliseconds step);

  // An empty memory among them is to be deleted.
  std::vector<std::pair<PortKey, Memory>> take_changed(size_t most);

 private:
  Map memories_;
  ChangedKeys changed_;
  std::set<std::pair<PortKey, Rule>> seen_in_state_;
};

}  // namespace perfmgr::health
