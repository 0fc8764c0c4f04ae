#pragma once

#include <array>
#include <map>

#include "tests/rig/overlay/flow.h"
#include "tests/rig/overlay/packet.h"

namespace rig {

// In the order of PortCountersExtended, and of truth.bin.
enum Counter {
  XmitData,
  RcvData,
  XmitPkts,
  RcvPkts,
  UniXmit,
  UniRcv,
  MultiXmit,
  MultiRcv,
  Symbol,
  Recovers,
  Downed,
  RcvErr,
  RemotePhys,
  Relay,
  Discards,
  XmitConstr,
  RcvConstr,
  Integrity,
  Overrun,
  Vl15,
  XmitWait,
  Qp1,
  kCounters
};
using Counters = std::array<uint64_t, kCounters>;

enum class Hardware { Legacy, Extended, Modern };

// The performance management agent behind one LID.
struct Agent {
  struct Port {
    Flow* out = nullptr;
    Flow* in = nullptr;
    Counters narrow_zero{}, wide_zero{};  // the true counts when last cleared
  };

  uint64_t guid = 0;
  Hardware hardware{};
  bool is_switch = false;
  bool all_errors = false;
  bool dead_wide_errors = false;  // as on ConnectX-7
  std::map<int, Port> ports;
  Clock::time_point free_at;

  // Rewrites ibsim's reply as of that many seconds of traffic. Gives the true counts, if it asked
  // for any.
  Counters answer(const Packet& request, Packet& reply, double seconds);
};

}  // namespace rig
