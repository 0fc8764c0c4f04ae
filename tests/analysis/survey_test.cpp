#include "perfmgr/analysis/survey.h"

#include <algorithm>

#include "tests/analysis/small_fabric.h"
#include "tests/support/catch.h"

namespace perfmgr::analysis::test {

TEST_CASE("a survey follows stalls downstream from what is needed, and leaves out the rest") {
  const LinkGraph graph(small_topology());
  const Focus whole(graph);
  std::vector<Summary> totals;
  for (const PortKey port : whole.ends) {
    Sample sample{.duration = std::chrono::seconds(10), .known = kSweptCounters};
    const bool stalled = port == uplink(1, 0) || port == downlink(0, 3) || port == to_host(9);
    sample.deltas[Counter::XmitWait] = stalled ? 10'000'000'000 : 0;
    if (port == from_host(3)) sample.cleared = {Counter::XmitWait};
    totals.emplace_back().add(sample);
  }
  const Survey survey(graph, whole, totals);
  const auto plays = [&](const Focus& focus, PortKey port) {
    return std::ranges::count(focus.ends, port) == 1;
  };

  const Focus for_job = survey.focus([&](LinkId id) { return graph[id].port == from_host(5); });
  CHECK(plays(for_job, to_host(14)));
  CHECK(!plays(for_job, to_host(9)));
  const Focus for_all = survey.focus({});
  CHECK(plays(for_all, to_host(10)));
  CHECK(!plays(for_all, to_host(2)));
  CHECK(plays(for_all, to_host(3)));  // its mean would pass for a counter that never worked
}

}  // namespace perfmgr::analysis::test
