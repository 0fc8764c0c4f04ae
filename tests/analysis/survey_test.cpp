#include "perfmgr/analysis/survey.h"

#include <algorithm>

#include "tests/analysis/small_fabric.h"
#include "tests/support/catch.h"

namespace perfmgr::analysis::test {

TEST_CASE("a survey follows stalls downstream from what is needed, and leaves out the rest") {
  const LinkGraph graph(small_topology());
  const Cables cables = all_cables(graph);
  std::vector<Summary> totals;
  for (const PortKey port : ends_of(graph, cables)) {
    Sample sample{.duration = std::chrono::seconds(10), .known = kSweptCounters};
    const bool stalled = port == uplink(1, 0) || port == downlink(0, 3) || port == to_host(9);
    sample.deltas[Counter::XmitWait] = stalled ? 10'000'000'000 : 0;
    totals.emplace_back().add(sample);
  }
  const Survey survey(graph, cables, totals);
  const auto plays = [&](const Cables& chosen, PortKey port) {
    return std::ranges::count(ends_of(graph, chosen), port) == 1;
  };

  const Cables for_job =
      survey.cables_to_play([&](LinkId id) { return graph[id].port == from_host(5); });
  CHECK(plays(for_job, to_host(14)));
  CHECK(!plays(for_job, to_host(9)));
  const Cables for_all = survey.cables_to_play({});
  CHECK(plays(for_all, to_host(10)));
  CHECK(!plays(for_all, to_host(2)));
}

}  // namespace perfmgr::analysis::test
