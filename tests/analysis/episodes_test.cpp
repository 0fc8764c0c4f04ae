#include "tests/analysis/small_fabric.h"
#include "tests/support/catch.h"

namespace perfmgr::analysis::test {
namespace {

// Hosts 1, 4 and 8 fill the link into host 0. No stalled port is the root.
void incast(Picture& picture) {
  picture.flow(1, 0, 0.49);
  picture.flow(4, 0, 0.245);
  picture.flow(8, 0, 0.245);
  picture.stall({downlink(0, 0), from_host(1)}, 0.5);
  picture.stall({uplink(1, 0), uplink(2, 0), from_host(4), from_host(8)}, 0.7);
}

void slow_drain(Picture& picture) {
  picture.flow(9, 12, 0.2, 1);
  picture.stall({to_host(12), downlink(1, 3), uplink(2, 1)}, 0.8);
}

bool between(int frame, int first, int past) { return frame >= first && frame < past; }

}  // namespace

TEST_CASE("an incast is traced to the full port, which does not stall itself") {
  SmallFabric fabric;
  fabric.adapters_stuck = GENERATE(true, false);
  const auto episodes = fabric.episodes(20, [](int frame, Picture& picture) {
    if (between(frame, 5, 12)) incast(picture);
  });
  REQUIRE(episodes.size() == 1);
  const Episode& episode = episodes[0];
  CHECK(fabric.port(episode.root) == to_host(0));
  CHECK(episode.kind == RootKind::Incast);
  CHECK(episode.confidence == Confidence::High);
  CHECK(episode.period == Period{frame_start(5), frame_start(12)});
  CHECK(fabric.ports(episode.senders) == std::vector{from_host(1), from_host(4), from_host(8)});
  CHECK(episode.ports.count == 6);
  CHECK((episode.measured_seconds < episode.stalled_seconds) == fabric.adapters_stuck);
}

TEST_CASE("a bystander that shares a stalled link is held up, not a sender") {
  const SmallFabric fabric;
  const auto episodes = fabric.episodes(20, [](int frame, Picture& picture) {
    picture.flow(5, 13, frame < 10 ? 0.6 : 0.05);
    if (frame >= 10) incast(picture);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(fabric.ports(episodes[0].slowed) == std::vector{from_host(5)});
  CHECK(episodes[0].senders.count == 3);
}

TEST_CASE("a host that only shares a queue is no sender if its route to the root is clear") {
  SmallFabric fabric{.adapters_stuck = false};
  fabric.with_tables = GENERATE(true, false);
  // The tables reach host 0 by spine 0. Host 12 is held up on its way to host 1, by spine 1.
  const auto episodes = fabric.episodes(5, [](int, Picture& picture) {
    picture.flow(4, 0, 0.1);
    picture.flow(12, 1, 0.1, 1);
    picture.stall({to_host(0), downlink(0, 0), uplink(1, 0), from_host(4)}, 0.8);
    picture.stall({downlink(1, 0), uplink(3, 1), from_host(12)}, 0.3);
  });
  REQUIRE(!episodes.empty());
  CHECK(fabric.port(episodes[0].root) == to_host(0));
  CHECK(
      fabric.ports(episodes[0].senders) ==
      (fabric.with_tables ? std::vector{from_host(4)} : std::vector{from_host(4), from_host(12)}));
}

TEST_CASE("a host that starts to send as another becomes slow is not named as the cause") {
  const SmallFabric fabric;
  const auto episodes = fabric.episodes(20, [](int frame, Picture& picture) {
    if (frame < 10) return picture.flow(9, 12, 0.5, 1);
    slow_drain(picture);
    picture.flow(8, 10, 0.3);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(!episodes[0].senders_rose);
  CHECK(fabric.ports(episodes[0].slowed) == std::vector{from_host(9)});
}

TEST_CASE("a neighbour whose traffic changes at another time is neither sender nor held up") {
  SmallFabric fabric;
  fabric.narrow(uplink(1, 0));
  const auto episodes = fabric.episodes(60, [](int frame, Picture& picture) {
    if (between(frame, 10, 50)) picture.flow(4, 0, 0.245);
    picture.flow(5, 6, frame < 20 ? 0.6 : 0.1);
    if (frame >= 10) picture.flow(7, 6, 0.2);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(fabric.ports(episodes[0].senders) == std::vector{from_host(4)});
  CHECK(fabric.ports(episodes[0].slowed) == std::vector{from_host(4)});
  CHECK(episodes[0].ports.count == 2);
}

TEST_CASE("the housekeeping of an idle switch is not an imbalance") {
  const auto episodes = SmallFabric().episodes(5, [](int, Picture& picture) {
    picture.sent[downlink(0, 0)] = 2e-7;
    picture.stall({to_host(0), downlink(0, 0)}, 1);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(episodes[0].evidence.imbalance == 0);
  CHECK(episodes[0].confidence == Confidence::High);
}

TEST_CASE("an incast whose routes merge upstream is still laid on its host") {
  const SmallFabric fabric;
  const auto episodes = fabric.episodes(5, [](int, Picture& picture) {
    picture.flow(4, 0, 0.49);
    picture.flow(8, 0, 0.49);
    picture.stall({uplink(1, 0), uplink(2, 0)}, 0.5);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(fabric.port(episodes[0].root) == to_host(0));
}

TEST_CASE("an incast is laid on its host though other traffic shares the link where it merges") {
  const SmallFabric fabric;
  const auto episodes = fabric.episodes(5, [](int, Picture& picture) {
    picture.flow(4, 0, 0.42);
    picture.flow(8, 0, 0.42);
    picture.flow(9, 2, 0.14);
    picture.stall({uplink(1, 0), uplink(2, 0)}, 0.4);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(fabric.port(episodes[0].root) == to_host(0));
}

TEST_CASE("routes that collide on their way to two hosts are laid on the link") {
  const SmallFabric fabric;
  const auto episodes = fabric.episodes(5, [](int, Picture& picture) {
    picture.flow(4, 0, 0.49);
    picture.flow(8, 2, 0.49);
    picture.stall({uplink(1, 0), uplink(2, 0)}, 0.5);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(fabric.port(episodes[0].root) == downlink(0, 0));
}

TEST_CASE("a host that returns credit slowly is the root") {
  const SmallFabric fabric;
  const auto episodes = fabric.episodes(5, [](int, Picture& picture) { slow_drain(picture); });
  REQUIRE(episodes.size() == 1);
  CHECK(fabric.port(episodes[0].root) == to_host(12));
  CHECK(episodes[0].kind == RootKind::SlowDrain);
}

TEST_CASE("two roots at once make two episodes, each with its own time") {
  const SmallFabric fabric;
  const auto episodes = fabric.episodes(30, [](int frame, Picture& picture) {
    if (between(frame, 2, 20)) incast(picture);
    if (between(frame, 10, 15)) slow_drain(picture);
  });
  REQUIRE(episodes.size() == 2);
  CHECK(fabric.port(episodes[0].root) == to_host(0));
  CHECK(fabric.port(episodes[1].root) == to_host(12));
  CHECK(episodes[1].period == Period{frame_start(10), frame_start(15)});
}

TEST_CASE("a short pause stays inside an episode, and a long one ends it") {
  const auto episodes = SmallFabric().episodes(40, [](int frame, Picture& picture) {
    if (between(frame, 0, 5) || between(frame, 7, 12) || between(frame, 30, 33)) incast(picture);
  });
  REQUIRE(episodes.size() == 2);
  CHECK(episodes[0].period == Period{frame_start(0), frame_start(12)});
}

TEST_CASE("a full uplink is found although the only ports behind it are stuck") {
  const SmallFabric fabric;
  const bool both = GENERATE(true, false);
  const auto episodes = fabric.episodes(5, [&](int, Picture& picture) {
    for (int host = 0; host < (both ? 4 : 2); ++host)
      picture.flow(host, 4 + 3 * host, 0.49, host / 2);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(fabric.port(episodes[0].root).node == uplink(0, 0).node);
  CHECK(episodes[0].kind == (both ? RootKind::Overloaded : RootKind::Uneven));
  CHECK(episodes[0].fellow_roots.size() == (both ? 1 : 0));
  CHECK(episodes[0].confidence == Confidence::Medium);
  CHECK(episodes[0].measured_seconds == 0);
}

TEST_CASE("one flow at line rate is not congestion") {
  CHECK(SmallFabric()
            .episodes(5,
                      [](int, Picture& picture) {
                        picture.flow(0, 4, 0.98);
                        picture.flow(1, 9, 0.3, 1);
                      })
            .empty());
}

TEST_CASE("a narrow link is judged by its own rate") {
  SmallFabric fabric;
  fabric.narrow(downlink(0, 1));
  const auto episodes = fabric.episodes(5, [](int, Picture& picture) {
    picture.flow(0, 4, 0.245);
    picture.stall({uplink(0, 0)}, 0.75);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(fabric.port(episodes[0].root) == downlink(0, 1));
  CHECK(episodes[0].kind == RootKind::Degraded);
  CHECK(episodes[0].rate.lanes == 1);
}

TEST_CASE("a host that starts to send over a link that was already narrow is held up") {
  SmallFabric fabric;
  fabric.narrow(downlink(0, 1));
  const auto episodes = fabric.episodes(20, [](int frame, Picture& picture) {
    picture.flow(8, 4, frame < 8 ? 0.245 : 0.125);
    picture.stall({uplink(2, 0)}, 0.75);
    if (frame < 8) return;
    picture.flow(0, 6, 0.12);
    picture.stall({uplink(0, 0)}, 0.85);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(fabric.ports(episodes[0].slowed) == std::vector{from_host(0), from_host(8)});
}

TEST_CASE("stalls end at a link with errors that is neither full nor stalled") {
  const SmallFabric fabric;
  const auto episodes = fabric.episodes(5, [](int, Picture& picture) {
    picture.flow(0, 4, 0.3);
    picture.flow(8, 12, 0.5);
    picture.stall({uplink(0, 0)}, 0.7);
    picture.errors[uplink(1, 0)] = 5000;
  });
  REQUIRE(!episodes.empty());
  CHECK(fabric.port(episodes[0].root) == downlink(0, 1));
  CHECK(episodes[0].kind == RootKind::Degraded);
}

TEST_CASE("a stall that leads to ports that were not recorded is unexplained") {
  SmallFabric fabric;
  fabric.recorded = [](PortKey port) {
    return port.node != to_host(0).node && raw(port.node) >= 0x104;
  };
  const auto episodes = fabric.episodes(5, [](int, Picture& picture) { incast(picture); });
  REQUIRE(episodes.size() == 1);
  CHECK(episodes[0].kind == RootKind::Unexplained);
  CHECK(episodes[0].confidence == Confidence::Low);
  CHECK(episodes[0].evidence.unseen_beyond == 1);
}

TEST_CASE("counts that do not add up at a switch are not trusted") {
  const auto episodes = SmallFabric().episodes(5, [](int, Picture& picture) {
    picture.sent[to_host(0)] = 0.7;
    picture.stall({to_host(0)}, 0.3);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(episodes[0].confidence == Confidence::Low);
}

TEST_CASE("a sample that spans missed sweeps is no evidence about one step") {
  const auto episodes = SmallFabric().episodes(3, [](int frame, Picture& picture) {
    picture.gap = frame == 1;
    if (picture.gap) incast(picture);
  });
  CHECK(episodes.empty());
}

TEST_CASE("stalls that wait for each other in a ring come to an end") {
  const auto episodes = SmallFabric().episodes(2, [](int, Picture& picture) {
    picture.stall({uplink(0, 0), downlink(0, 1), uplink(1, 1), downlink(1, 0)}, 1);
  });
  REQUIRE(!episodes.empty());
  for (const Episode& episode : episodes) CHECK(episode.kind == RootKind::Unexplained);
}

TEST_CASE("only the worst of very many episodes are kept") {
  const auto episodes = SmallFabric().episodes(6 * 500, [](int frame, Picture& picture) {
    if (frame % 6 == 0) slow_drain(picture);
    if (between(frame, 3, 9)) incast(picture);
  });
  REQUIRE(episodes.size() == 200);
  CHECK(episodes[0].kind == RootKind::Incast);
}

TEST_CASE("a cable stays the root after its errors have filled their counter") {
  const SmallFabric fabric;
  const auto episodes = fabric.episodes(30, [](int frame, Picture& picture) {
    picture.flow(4, 0, 0.15);
    picture.stall({uplink(1, 0), downlink(0, 0)}, 0.8);
    if (frame < 3) picture.errors[from_host(0)] = 30'000;
    if (frame >= 2) picture.errors_stuck = {from_host(0)};
  });
  REQUIRE(episodes.size() == 1);
  CHECK(episodes[0].kind == RootKind::Degraded);
  CHECK(fabric.port(episodes[0].root) == to_host(0));
  CHECK(episodes[0].last_frame == 29);
}

TEST_CASE("slight stalls beside a cable with errors are not laid on it with any confidence") {
  SmallFabric fabric{.adapters_stuck = false};
  const auto episodes = fabric.episodes(10, [](int, Picture& picture) {
    picture.flow(1, 0, 0.6);
    picture.errors[from_host(0)] = 40;
    picture.stall({from_host(1)}, 0.06);
  });
  REQUIRE(episodes.size() == 1);
  CHECK(episodes[0].kind == RootKind::Degraded);
  CHECK(episodes[0].confidence == Confidence::Low);
}

TEST_CASE("every physical error marks a stalled cable as degraded") {
  const Counter counter = GENERATE(Counter::SymbolErrors, Counter::LocalLinkIntegrityErrors,
                                   Counter::ExcessiveBufferOverruns);
  const auto episodes = SmallFabric().episodes(10, [&](int, Picture& picture) {
    picture.flow(4, 0, 0.15);
    picture.stall({uplink(1, 0), downlink(0, 0)}, 0.8);
    picture.error_counter = counter;
    picture.errors[from_host(0)] = 30'000;
  });
  REQUIRE(episodes.size() == 1);
  CHECK(episodes[0].kind == RootKind::Degraded);
  CHECK(kFrameCounters.has(counter));
}

}  // namespace perfmgr::analysis::test
