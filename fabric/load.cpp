#include "fabric/load.h"

#include <algorithm>

#include "fabric/planes.h"

namespace perfmgr {
namespace {

struct Asic {
  uint16_t device_id;
  uint8_t usual_tick;
  bool tick_per_lane;
};

// From NVIDIA's ibdiagnet manual. A tick is (Tick + 1) bytes, on each lane or on the whole port.
constexpr Asic kSwitchIb{0xCB20, 31, true};
constexpr Asic kQuantum{0xD2F0, 7, false};
constexpr Asic kAsics[] = {
    {0xC738, 31, true},                      // SwitchX
    kSwitchIb,          {0xCF08, 31, true},  // Switch-IB 2
    kQuantum,           {0xD2F2, 7, false},  // Quantum-2
    {0xD2F4, 7, false},                      // Quantum-3
};

}  // namespace

StallScale stall_scale(const Node& node, const Port& port) {
  const Asic* listed = std::ranges::find(kAsics, node.device_id, &Asic::device_id);
  const bool documented = node.is_switch() && listed != std::end(kAsics);
  // Anything else is taken to count like the switches of its generation.
  const Asic& asic = documented ? *listed : port.rate.speed >= Speed::HDR ? kQuantum : kSwitchIb;
  const double lost_bytes =
      (node.wait_tick.value_or(asic.usual_tick) + 1) * (asic.tick_per_lane ? port.rate.lanes : 1);
  return {.lost_bytes = lost_bytes,
          .seconds = port.rate.known() ? lost_bytes / port.rate.data_bytes_per_second() : 0,
          .estimate = !documented || !node.wait_tick};
}

LinkScale link_scale(const Node& node, const Port& port) {
  // Not the sum of the planes' present rates, since `port` may have the rate of an earlier time.
  const auto is_plane = [&](const Port& other) { return share_counters(node, port, other); };
  const auto planes = has_planes(node, port) ? std::ranges::count_if(node.ports, is_plane) : 1;
  return {double(planes) * port.rate.data_bytes_per_second(), stall_scale(node, port)};
}

}  // namespace perfmgr
