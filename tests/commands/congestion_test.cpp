#include "tests/commands/recording.h"
#include "tests/support/catch.h"

namespace perfmgr::test {

TEST_CASE("traffic from before a link became slow does not make it look full") {
  Recording recording;
  const auto busy = [](Sample& sample) {
    const bool sends = sample.port.node == kNode1 || sample.port == PortKey{kLeaf, 2};
    sample.deltas[sends ? Counter::XmitBytes : Counter::RcvBytes] = kFullWords * 3 / 10;
  };
  // Over eight hours a step is a minute, and in this one the traffic averages one lane's worth.
  recording.sweep(6 * 240);
  recording.sweep(5, busy);
  recording.set_link(1, {1, Speed::HDR});
  recording.sweep(6 * 240);
  const auto report = recording.json(commands::congestion_command(), {{"since", "9h"}});
  CHECK(report["step"] == 60);
  CHECK(report["episode_count"] == 0);
}

}  // namespace perfmgr::test
