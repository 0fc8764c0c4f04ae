#include "tests/health/trials/trials.h"

#include "tests/support/catch.h"

namespace perfmgr::health::trials {
namespace {

TEST_CASE("every kind of planted fault is found in time, in its place and nowhere else") {
  const size_t kind = GENERATE(range<size_t>(0, faults().size()));
  const Mode mode = GENERATE(Mode::Health, Mode::Profile);
  const Setup setup{.fabric = "fattree:6:3", .mode = mode, .seed = kind * 2 + size_t(mode)};
  CAPTURE(faults()[kind].name, setup.seed);
  const Detection detection = plant(faults()[kind], setup);
  CHECK(detection.in_time);
  CAPTURE(detection.false_incidents);
  CHECK(detection.false_incidents.empty());
}

TEST_CASE("a healthy fabric under hard use raises no incident") {
  const Mode mode = GENERATE(Mode::Health, Mode::Profile);
  Setup setup{.fabric = "fattree:6:3", .mode = mode};
  if (mode == Mode::Health) {
    setup.rails = GENERATE(1, 3);
    setup.speed = setup.rails > 1 ? Speed::NDR : Speed::HDR;
  }
  const QuietRun run = run_quietly(std::chrono::hours(4), setup);
  CHECK(run.timeouts > 0);
  CAPTURE(run.false_incidents);
  CHECK(run.false_incidents.empty());
}

}  // namespace
}  // namespace perfmgr::health::trials
