#include "perfmgr/analysis/troubled_links.h"

#include <algorithm>

#include "tests/analysis/small_fabric.h"
#include "tests/support/catch.h"

namespace perfmgr::analysis::test {

TEST_CASE("narrowing follows stalls downstream from what is needed, and leaves out the rest") {
  const LinkGraph graph(small_topology());
  const Subgraph whole(graph);
  std::vector<Summary> totals;
  for (const PortKey port : whole.ends) {
    Sample sample{.duration = std::chrono::seconds(10), .known = kSweptCounters};
    const bool stalled = port == uplink(1, 0) || port == downlink(0, 3) || port == to_host(9);
    sample.deltas[Counter::XmitWait] = stalled ? 10'000'000'000 : 0;
    if (port == from_host(3)) sample.cleared = {Counter::XmitWait};
    totals.emplace_back().add(sample);
  }
  const TroubledLinks troubled(graph, whole, totals);
  const auto includes = [&](const Subgraph& subgraph, PortKey port) {
    return std::ranges::count(subgraph.ends, port) == 1;
  };

  const Subgraph for_job =
      troubled.subgraph([&](LinkId id) { return graph[id].port == from_host(5); });
  CHECK(includes(for_job, to_host(14)));
  CHECK(!includes(for_job, to_host(9)));
  const Subgraph for_all = troubled.subgraph({});
  CHECK(includes(for_all, to_host(10)));
  CHECK(!includes(for_all, to_host(2)));
  CHECK(includes(for_all, to_host(3)));  // its mean would pass for a counter that never worked
}

}  // namespace perfmgr::analysis::test
