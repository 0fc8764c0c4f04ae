// Any text is refused with an Error, or gives a plan that a fabric can be held against.
#include <cassert>

#include "base/error.h"
#include "discovery/dump.h"
#include "naming/namer.h"
#include "perfmgr/cabling/checks.h"
#include "perfmgr/cabling/plan.h"

namespace {

constexpr std::string_view kFabric = R"(devid=0xd2f2
Switch 65 "S-0000000000000010" # "MF0;leaf1:MQM9700/U1" enhanced port 0 lid 1 lmc 0
[1] "H-0000000000000100"[1] # "gpu1 mlx5_0" lid 4 4xNDR
[2] "H-0000000000000200"[1] # "gpu1 mlx5_1" lid 5 1xNDR
[3] "H-0000000000000300"[1] # "MT4129 ConnectX7 Mellanox Technologies" lid 6 4xNDR
[33] "S-0000000000000020"[20] # "MF0;core:MCS8500/L16/U2" lid 2 4xHDR
Switch 41 "S-0000000000000020" # "MF0;core:MCS8500/L16/U2" enhanced port 0 lid 2 lmc 0
Ca 1 "H-0000000000000100" # "gpu1 mlx5_0"
Ca 1 "H-0000000000000200" # "gpu1 mlx5_1"
Ca 1 "H-0000000000000300" # "MT4129 ConnectX7 Mellanox Technologies"
)";

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace perfmgr;
  static const Topology kTopology = discovery::parse_dump(kFabric, "fabric");
  static const Names kNames = naming::assign_names(kTopology, {}, {}, {}).names;
  cabling::Plan plan;
  try {
    plan = cabling::parse_plan({{"input", {reinterpret_cast<const char*>(data), size}}});
  } catch (const Error&) {
    return 0;
  }
  Names names = kNames;
  naming::assign_places(kTopology, {}, cabling::racks_in(plan), names);
  const cabling::Layout layout(kTopology, names);
  cabling::Inspection inspection;
  const cabling::PlanMatch match = cabling::check_plan(layout, plan, inspection);
  assert(match.in_place <= layout.cables.size() && match.planned <= plan.cables.size());
  assert(match.in_place == match.planned || !inspection.defects.empty() ||
         !inspection.unchecked.empty());
  return 0;
}
