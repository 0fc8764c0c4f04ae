#pragma once

#include "discovery/dump.h"

// A small fabric with one of everything:
//
//   host --1 leaf 3--7 old switch 2-- router
//   dual:2 --2  |  25--26   1-- dual:1
//    (origin)   41-- aggregation node
namespace perfmgr::discovery::site {

constexpr auto kPath = "tests/fuzz/seeds/dump/site.topo";

constexpr Guid kLeaf{0x0002c90200000010}, kOldSwitch{0xf452140300000020};
constexpr Guid kHost{0x0002c90300000010}, kDual{0x0002c90300000020};
constexpr Guid kAggregator{0x0002c90200000018}, kRouter{0x0002c90400000010};

inline Topology topology() { return read_dump(kPath); }

}  // namespace perfmgr::discovery::site
