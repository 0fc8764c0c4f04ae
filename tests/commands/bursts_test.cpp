#include "perfmgr/history/event_bursts.h"
#include "tests/support/catch.h"

namespace perfmgr::history {
namespace {

using namespace std::chrono_literals;
using enum EventKind;

const Time kStart{1'800'000'000s};

TEST_CASE("a lost leaf is one line, and a cable that fails elsewhere meanwhile is another") {
  const Guid leaf{1000};
  const Event elsewhere{kStart + 10s, LinkDown, PortKey{Guid{2000}, 9}, PortKey{Guid{3000}, 9}};
  std::vector<Event> events;
  for (uint8_t n = 1; n <= 20; ++n) {
    events.push_back({kStart, NodeGone, PortKey{Guid{n}}});
    events.push_back({kStart, LinkDown, PortKey{leaf, n}, PortKey{Guid{n}, 1}});
  }
  events.push_back({kStart + 10s, LinkDown, PortKey{Guid{2000}, 1}, PortKey{leaf, 21}});
  events.push_back({kStart + 10s, NodeGone, PortKey{leaf}});
  events.push_back(elsewhere);

  const std::vector<Event> folded = fold_bursts(events);
  REQUIRE(folded.size() == 2);
  CHECK(folded[0].subject == PortKey{leaf});
  CHECK_THAT(folded[0].detail, mentions("21 link_down and 20 node_gone events"));
  CHECK(folded[1] == elsewhere);
}

TEST_CASE("events of one kind are one line only if they are many and close together") {
  const auto lines = [](uint64_t count, Milliseconds apart) {
    std::vector<Event> events;
    for (uint64_t n = 0; n < count; ++n) {
      events.push_back({kStart + int64_t(n) * apart, Saturated, PortKey{Guid{n + 1}, 1}});
    }
    return fold_bursts(events).size();
  };
  CHECK(lines(300, 10ms) == 1);
  CHECK(lines(3, 10ms) == 3);
  CHECK(lines(300, 1min) == 300);
}

}  // namespace
}  // namespace perfmgr::history
