#pragma once

#include "fabric/topology.h"

namespace perfmgr {

// What one tick of a port's PortXmitWait is worth.
struct StallScale {
  double lost_bytes = 0;
  double seconds = 0;    // 0 if the link's rate is unknown
  bool estimate = true;  // the device did not give its tick, or its ASIC's formula is not known
};

StallScale stall_scale(const Node& node, const Port& port);

}  // namespace perfmgr
