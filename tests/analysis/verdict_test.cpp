#include "tests/analysis/small_fabric.h"
#include "tests/support/catch.h"

namespace perfmgr::analysis::test {
namespace {

const std::vector<int> kJob{5, 13};

void exchange(Picture& picture, double rate, int spine = 0) {
  picture.flow(5, 13, rate, spine);
  picture.flow(13, 5, rate, spine);
}

// Others fill the link into host 0, and stall an uplink of the job's leaf.
void outside_incast(Picture& picture) {
  picture.flow(1, 0, 0.49);
  picture.flow(4, 0, 0.245);
  picture.flow(8, 0, 0.245);
  picture.stall({downlink(0, 0), uplink(1, 0), uplink(2, 0)}, 0.5);
}

bool middle(int frame) { return frame >= 10 && frame < 20; }

}  // namespace

TEST_CASE("outside congestion is blamed when it reaches the job and its throughput falls") {
  const SmallFabric fabric;
  const Judgement judgement = fabric.judge_job(kJob, 30, [](int frame, Picture& picture) {
    exchange(picture, middle(frame) ? 0.2 : 0.5);
    if (middle(frame)) outside_incast(picture);
  });
  REQUIRE(judgement.outcome == Outcome::Root);
  const Impact& impact = judgement.impacts[0];
  CHECK(fabric.port(impact.episode.root) == to_host(0));
  CHECK(std::abs(impact.dip->depth - 0.6) < 0.01);
  CHECK(impact.share == 0);
}

TEST_CASE("links that carry more than their rate allows do not acquit the fabric") {
  const Judgement judgement = SmallFabric().judge_job(kJob, 30, [](int, Picture& picture) {
    exchange(picture, 2);
    picture.stall({uplink(1, 0)}, 0.4);
  });
  CHECK(judgement.outcome == Outcome::StallsUnseen);
}

TEST_CASE("stuck data counters are told from a job that is too short") {
  const Film film = [](int, Picture& picture) { exchange(picture, 0.5); };
  CHECK(SmallFabric().judge_job(kJob, 2, film).outcome == Outcome::TooFewSamples);
  CHECK(SmallFabric{.traffic_stuck = true}.judge_job(kJob, 30, film).outcome ==
        Outcome::TrafficUnseen);
}

TEST_CASE("the same congestion is not blamed when the job runs on as before") {
  const Judgement judgement = SmallFabric().judge_job(kJob, 30, [](int frame, Picture& picture) {
    exchange(picture, 0.5, 1);
    if (middle(frame)) outside_incast(picture);
  });
  CHECK(judgement.outcome == Outcome::Unhindered);
  CHECK(judgement.impacts.at(0).effect == Effect::InReach);
}

TEST_CASE("nor when it cost the job next to nothing") {
  const Judgement judgement = SmallFabric().judge_job(kJob, 400, [](int frame, Picture& picture) {
    exchange(picture, middle(frame) ? 0.2 : 0.5);
    if (middle(frame)) outside_incast(picture);
  });
  CHECK(judgement.outcome == Outcome::Unhindered);
  CHECK(judgement.impacts.at(0).effect == Effect::Slight);
}

TEST_CASE("nor is it blamed for a dip at another time") {
  const Judgement judgement = SmallFabric().judge_job(kJob, 60, [](int frame, Picture& picture) {
    exchange(picture, frame >= 35 && frame < 50 ? 0.1 : 0.5, 1);
    if (middle(frame)) outside_incast(picture);
  });
  CHECK(judgement.outcome == Outcome::Unhindered);
}

TEST_CASE("with no better stretch to compare with, only a measured stall settles it") {
  SmallFabric fabric;
  fabric.adapters_stuck = GENERATE(true, false);
  const Judgement judgement = fabric.judge_job(kJob, 30, [](int, Picture& picture) {
    exchange(picture, 0.2);
    outside_incast(picture);
    picture.flow(6, 9, 0.5, 1);  // so the job might have taken the other uplink
    picture.stall({from_host(5)}, 0.5);
  });
  CHECK(judgement.outcome == (fabric.adapters_stuck ? Outcome::Ambiguous : Outcome::Root));
}

TEST_CASE("a job whose own hosts make the incast congested itself") {
  const Judgement judgement =
      SmallFabric().judge_job({0, 1, 4, 8}, 30, [](int frame, Picture& picture) {
        if (middle(frame)) return outside_incast(picture);
        for (const int host : {0, 4}) picture.flow(host, host ? 8 : 1, 0.8);
      });
  CHECK(judgement.outcome == Outcome::SelfCongested);
}

TEST_CASE("a narrow link that the job fills is blamed even if it was so from the start") {
  SmallFabric fabric;
  const PortKey cable = GENERATE(uplink(1, 0), from_host(5));
  fabric.narrow(cable);
  const Judgement judgement =
      fabric.judge_job(kJob, 10, [](int, Picture& picture) { exchange(picture, 0.24); });
  REQUIRE(judgement.outcome == Outcome::Root);
  const PortKey root = fabric.port(judgement.impacts[0].episode.root);
  CHECK((root == cable || root == fabric.topology.port(cable)->far_end));
}

TEST_CASE("three HDR100 hosts on an HDR leaf are by design, but a leaf of 1x links is not") {
  const uint8_t lanes = GENERATE(uint8_t{1}, uint8_t{2});
  const int narrow_hosts = GENERATE(3, 4);
  SmallFabric fabric;
  // The HDR100 hosts are outnumbered by full-width ones.
  for (int host = 0; lanes == 2 && host < 4; ++host) {
    const PortKey near{to_host(4).node, uint8_t(10 + host)}, far{Guid(0x180 + host), 1};
    Port port = *fabric.topology.port(to_host(4));
    port.number = near.number, port.far_end = far;
    fabric.topology.node(near.node)->set_port(port);
    port.number = far.number, port.far_end = near;
    fabric.topology.set_node({.guid = far.node, .ports = {port}});
  }
  for (int host = 4; host < 4 + narrow_hosts; ++host) fabric.narrow(to_host(host), lanes);
  const Judgement judgement =
      fabric.judge_job(kJob, 10, [&](int, Picture& picture) { exchange(picture, 0.24 * lanes); });
  const bool blamed =
      judgement.outcome == Outcome::Root && judgement.impacts[0].episode.kind == RootKind::Degraded;
  CHECK(blamed == (lanes == 1));
}

TEST_CASE("a bad link is not blamed merely for being in reach") {
  SmallFabric fabric;
  fabric.narrow(uplink(1, 1));
  const Judgement judgement = fabric.judge_job(kJob, 10, [](int, Picture& picture) {
    exchange(picture, 0.5);
    picture.flow(4, 8, 0.245, 1);
    picture.errors[uplink(1, 1)] = 1000;
  });
  CHECK(verdict_of(judgement.outcome) != Verdict::Fabric);
}

TEST_CASE("one host that drains slowly is blamed, but not hosts that are all alike") {
  const bool all = GENERATE(true, false);
  const Judgement judgement = SmallFabric().judge_job({0, 1, 2, 3}, 10, [&](int, Picture& picture) {
    for (int host = 0; host < 4; ++host) {
      picture.flow((host + 1) % 4, host, 0.6);
      if (all || host == 2) picture.stall({to_host(host)}, 0.4);
    }
  });
  CHECK(judgement.outcome == (all ? Outcome::SelfCongested : Outcome::SlowHost));
}

TEST_CASE("what was not seen does not acquit the fabric") {
  SmallFabric fabric;
  const Film steady = [](int, Picture& picture) { exchange(picture, 0.5); };
  CHECK(fabric.judge_job(kJob, 10, steady).outcome == Outcome::Unhindered);
  CHECK(fabric.judge_job(kJob, 2, steady).outcome == Outcome::TooFewSamples);
  CHECK(fabric.judge_job(kJob, 10, [](int, Picture&) {}).outcome == Outcome::Idle);
  const Film broken = [](int frame, Picture& picture) {
    exchange(picture, 0.5);
    picture.gap = frame >= 4;
  };
  CHECK(fabric.judge_job(kJob, 10, broken).outcome == Outcome::MostlyUnrecorded);
  fabric.recorded = [](PortKey port) { return port.number != 5; };
  CHECK(fabric.judge_job(kJob, 10, steady).outcome == Outcome::StallsUnseen);
}

TEST_CASE("a job on one leaf cannot use its uplinks") {
  const LinkGraph graph(small_topology());
  const auto reaches_uplink = [&](int other_host) {
    const std::vector<JobPort> ports{{*graph.find(from_host(0))},
                                     {*graph.find(from_host(other_host))}};
    return bool(links_between(Paths(graph), ports)[*graph.find(uplink(0, 1))]);
  };
  CHECK(!reaches_uplink(3));
  CHECK(reaches_uplink(4));
}

}  // namespace perfmgr::analysis::test
