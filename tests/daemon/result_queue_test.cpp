#include "perfmgr/daemon/result_queue.h"

#include "tests/support/catch.h"

using namespace perfmgr;

TEST_CASE(
    "behind a stalled disk the queue stays bounded, and keeps the last sweep and all events") {
  daemon::ResultQueue queue;
  for (uint64_t number = 1; number <= 50; ++number) {
    queue.push({.number = number, .readings = std::vector<Reading>(60'000), .events = {Event()}});
  }
  queue.finish();
  CHECK(queue.pop()->number == 1);
  const auto last = queue.pop();
  CHECK(last->number == 50);
  CHECK(last->events.size() == 49);
  CHECK_FALSE(queue.pop());
}
