#pragma once

#include <functional>
#include <vector>

#include "fabric/cable.h"

// Whether a link runs below the rate that it should.
namespace perfmgr {

bool slower(LinkRate a, LinkRate b);

// The best that both ends allow. It is unknown if either end, or its choices, are.
LinkRate best_rate(const Cable& cable);

// What is known of a cable's past. Either rate may be unknown.
struct RateHistory {
  LinkRate former;    // a higher rate that it used to run at
  LinkRate accepted;  // a low rate that an operator has said is right

  // Takes in a change of rate or of far end. `before` is the owning port as it was.
  void update(const Port& before, const Cable& cable);
  bool operator==(const RateHistory&) const = default;
};

struct Shortfall {
  Cable cable;
  LinkRate expected;
  bool ran_faster = false;  // otherwise `expected` is what both ends allow
};

// The cables that run slower than they used to, or than both ends allow. One that is down is judged
// by its last rate. Several alike on one switch that never ran faster were built that way, and are
// left out unless they are one lane wide. `history_of` is given the port that owns a cable.
std::vector<Shortfall> shortfalls(const Topology& topology,
                                  const std::function<RateHistory(PortKey)>& history_of = {});

}  // namespace perfmgr
