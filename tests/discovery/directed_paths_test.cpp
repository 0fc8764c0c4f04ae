#include "discovery/directed_paths.h"

#include "tests/discovery/site.h"
#include "tests/support/catch.h"

namespace perfmgr::discovery {
namespace {

using namespace site;
using Hops = std::vector<uint8_t>;

TEST_CASE("a route leads to a switch by any way, and to an adapter by the port asked for") {
  const Topology fabric = topology();
  const DirectedPaths routes(fabric);
  CHECK(routes.to({kDual, 2})->hops.empty());
  CHECK_FALSE(routes.to({kDual, 2})->parent);
  CHECK(routes.to({kLeaf, 26})->hops == Hops{2});
  CHECK(routes.to({kOldSwitch, 1})->hops == Hops{2, 3});
  CHECK(routes.to({kOldSwitch, 1})->parent == PortKey{kLeaf, 3});
  CHECK(routes.to({kDual, 1})->hops == Hops{2, 3, 1});
  CHECK(routes.to({kRouter, 1})->parent == PortKey{kOldSwitch, 2});
  CHECK_FALSE(routes.to({kHost, 2}));
  CHECK_FALSE(routes.to({Guid{1}, 1}));
}

TEST_CASE("no route crosses a link that is down or passes through an adapter") {
  Topology fabric = topology();
  fabric.origin = GENERATE(PortKey{kDual, 2}, PortKey{kHost, 1}, PortKey{kLeaf, 0});
  fabric.port({kLeaf, 3})->state = fabric.port({kOldSwitch, 7})->state = PortState::Down;
  const DirectedPaths routes(fabric);
  CHECK(routes.reaches(kDual));
  CHECK(routes.to({kDual, 2}));
  CHECK_FALSE(routes.to({kDual, 1}));
  CHECK_FALSE(routes.reaches(kOldSwitch));
}

TEST_CASE("a route has at most 63 hops") {
  Topology chain;
  for (uint64_t n = 0; n < 70; ++n) {
    const Port onward{.number = 2, .state = PortState::Init, .far_end = PortKey{Guid{n + 1}, 1}};
    chain.set_node({.guid = Guid{n}, .type = NodeType::Switch, .ports = {onward}});
  }
  const DirectedPaths routes(chain);
  CHECK(routes.to({Guid{63}, 0})->hops == Hops(63, 2));
  CHECK_FALSE(routes.to({Guid{64}, 0}));
}

}  // namespace
}  // namespace perfmgr::discovery
