#pragma once

#include <string>
#include <vector>

#include "fabric/counters.h"
#include "fabric/link_rate.h"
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
struct Spell {
  Time start;
  Time end;
  Milliseconds lead{};      // how long before `start` the first of them may have been
  uint64_t near_drops = 0;  // by each end's LinkDowned
  uint64_t far_drops = 0;
  uint64_t seen_drops = 0;  // by discovery
  bool restarted = false;   // a device on the cable did
  bool summed_up = false;   // it is over, and has had its event if it was a reboot

  uint64_t drops() const { return std::max({near_drops, far_drops, seen_drops}); }
  bool operator==(const Spell&) const = default;
};

// What the rules remember of one subject. A healthy one has none.
struct Memory {
  std::vector<Growth> growth;
  std::vector<Spell> spells;
  Time forget_spells_at;
  std::optional<Rule> state;  // a bad state that it has been in at every sweep since `state_since`
  Time state_since;
  LinkRate former_rate;    // known only while the link is slower than that
  LinkRate accepted_rate;  // known only while the link is no faster than that
  bool accepted_absence = false;

  void forget_errors() {
    growth.clear();
    spells.clear();
  }
  bool empty() const {
    return growth.empty() && spells.empty() && !state && !former_rate.known() &&
           !accepted_rate.known() && !accepted_absence;
  }
  bool operator==(const Memory&) const = default;
};

// Its fields in order, as varints. A list starts with its length, and `state` is 0 or the rule + 1.
std::string encode(Memory memory);
// None if the bytes are damaged.
std::optional<Memory> decode_memory(std::string_view bytes);

}  // namespace perfmgr::health
