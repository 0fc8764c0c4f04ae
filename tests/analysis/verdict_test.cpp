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

TEST_CASE("the time lost is the fall in throughput, for as long as it lasted") {
  const Judgement judgement = SmallFabric().judge_job(kJob, 30, [](int frame, Picture& picture) {
    exchange(picture, middle(frame) ? 0.2 : 0.5);
    if (middle(frame)) outside_incast(picture);
  });
  CHECK(judgement.lost.likely == Approx(60).margin(1));
  CHECK(judgement.impacts.at(0).lost.likely == Approx(60).margin(1));
}

// The job's throughput falls by 60% beside an incast, for which its uplink stalls this much.
Judgement judge_deep_fall(double stall) {
  return SmallFabric().judge_job(kJob, 30, [&](int frame, Picture& picture) {
    exchange(picture, middle(frame) ? 0.2 : 0.5);
    if (!middle(frame)) return;
    picture.flow(1, 0, 0.49);
    picture.flow(8, 0, 0.47);
    picture.flow(4, 0, 0.02);
    picture.stall({downlink(0, 0), uplink(2, 0)}, 0.5);
    picture.stall({uplink(1, 0)}, stall);
  });
}

TEST_CASE("slight stalls do not explain a deep fall") {
  const Judgement judgement = judge_deep_fall(0.025);
  CHECK(judgement.outcome == Outcome::Unhindered);
  CHECK(judgement.lost.likely < 3);
}

TEST_CASE("a fall of twice the waiting is neither blamed nor cleared") {
  const double stall = GENERATE(0.3, 0.6);
  const Judgement judgement = judge_deep_fall(stall);
  CHECK(judgement.outcome == (stall < 0.5 ? Outcome::Ambiguous : Outcome::Root));
}

TEST_CASE("a slow host is found although its buffers hide most of the wait") {
  const Judgement judgement = SmallFabric().judge_job(kJob, 30, [](int frame, Picture& picture) {
    exchange(picture, middle(frame) ? 0.09 : 0.2);
    if (middle(frame)) picture.stall({to_host(5)}, 0.1);
  });
  CHECK(judgement.outcome == Outcome::SlowHost);
}

TEST_CASE("a busy link that the job shares all along is not cleared, unless nothing queues") {
  const bool queues = GENERATE(true, false);
  const SmallFabric fabric;
  const Judgement judgement = fabric.judge_job(kJob, 30, [&](int, Picture& picture) {
    exchange(picture, 0.35);
    picture.flow(4, 8, 0.3);
    if (queues) picture.stall({downlink(0, 3)}, 0.025);
  });
  REQUIRE(judgement.outcome == (queues ? Outcome::SharedLink : Outcome::Unhindered));
  if (queues) CHECK(fabric.port(judgement.shared_link.value()) == uplink(1, 0));
}

TEST_CASE("a job that computes for longer is not held up by a link that it never used") {
  const Judgement judgement = SmallFabric().judge_job(kJob, 30, [](int frame, Picture& picture) {
    exchange(picture, middle(frame) ? 0.2 : 0.5, 1);
    picture.flow(6, 9, 0.15, 1);  // so the counts of one frame do not show who took which uplink
    if (middle(frame)) outside_incast(picture);
  });
  CHECK(judgement.outcome == Outcome::Unhindered);
}

TEST_CASE("stalls on every way to the job's host are blamed, although they never let up") {
  // Routing is adaptive, and the job has a host beside the one that others gather on.
  const Judgement judgement = SmallFabric().judge_job({2, 13}, 30, [](int, Picture& picture) {
    for (const int spine : {0, 1}) {
      picture.flow(2, 13, 0.06, spine);
      picture.flow(13, 2, 0.06, spine);
      for (const int sender : {4, 8}) picture.flow(sender, 0, 0.08, spine);
      picture.stall({downlink(spine, 0), uplink(1, spine), uplink(2, spine)}, 0.75);
    }
    for (const int sender : {1, 3}) picture.flow(sender, 0, 0.33);
  });
  CHECK(judgement.outcome == Outcome::Root);
}

TEST_CASE("stalled links that others' traffic accounts for are neither blamed nor cleared") {
  const Judgement judgement = SmallFabric().judge_job({2, 13}, 30, [](int, Picture& picture) {
    picture.flow(2, 13, 0.3, 1);
    picture.flow(13, 2, 0.3, 1);
    outside_incast(picture);
    picture.flow(9, 3, 0.3, 1);
  });
  CHECK(judgement.outcome == Outcome::Ambiguous);
}

TEST_CASE("a path that was stalled is not cleared, even if the job ran on as before") {
  const Judgement judgement = SmallFabric().judge_job(kJob, 30, [](int frame, Picture& picture) {
    exchange(picture, 0.2);
    if (middle(frame)) outside_incast(picture);
    if (middle(frame)) picture.stall({from_host(5), uplink(1, 1)}, 0.5);
  });
  CHECK(judgement.outcome == Outcome::Ambiguous);
  CHECK(judgement.impacts.at(0).effect == Effect::Possible);
}

TEST_CASE("a job that is stopped dead is not taken to be idle") {
  const bool throughout = GENERATE(false, true);
  const Judgement judgement = SmallFabric().judge_job(kJob, 30, [&](int frame, Picture& picture) {
    if (!throughout && !middle(frame)) return exchange(picture, 0.5);
    picture.stall({to_host(0), downlink(0, 0), uplink(1, 0)}, 1);
  });
  CHECK(judgement.outcome == (throughout ? Outcome::Ambiguous : Outcome::Root));
}

TEST_CASE("a shared link that is nearly full is blamed for a fall, although nothing stalls") {
  const bool fell = GENERATE(true, false);
  const Judgement judgement = SmallFabric().judge_job(kJob, 30, [&](int frame, Picture& picture) {
    exchange(picture, fell && middle(frame) ? 0.3 : 0.4);
    if (middle(frame)) picture.flow(4, 8, 0.45);
  });
  CHECK(judgement.outcome == (fell ? Outcome::Root : Outcome::Unhindered));
}

TEST_CASE("many errors on the job's own cable are not cleared, but a few are") {
  const uint64_t errors = GENERATE(1, 400);
  const Judgement judgement = SmallFabric().judge_job(kJob, 30, [&](int, Picture& picture) {
    exchange(picture, 0.2);
    picture.errors[from_host(5)] = errors;
  });
  CHECK(judgement.outcome == (errors > 1 ? Outcome::Ambiguous : Outcome::Unhindered));
}

TEST_CASE("a cable is not cleared because its errors have filled their counter") {
  const Judgement judgement = SmallFabric().judge_job(kJob, 60, [](int frame, Picture& picture) {
    exchange(picture, frame < 10 ? 0.4 : 0.2);
    if (frame == 10) picture.errors[from_host(5)] = 65'535;
    if (frame >= 10) picture.errors_stuck.insert(from_host(5));
  });
  CHECK(judgement.outcome == Outcome::Root);
  CHECK(judgement.lost.likely == Approx(250).margin(10));
}

TEST_CASE("heavy waiting explains a deep fall on top of lighter waiting") {
  std::vector<JobStep> steps;
  for (int frame = 0; frame < 30; ++frame) {
    const float waiting = middle(frame) ? 0.85F : 0.45F;
    steps.push_back({10, 1 - waiting, {0, waiting, waiting}});
  }
  CHECK(estimate_cost(steps).shown == Approx(100 * (1 - 0.15 / 0.55)));
}

TEST_CASE("what was not seen has no cost that is known") {
  const Film steady = [](int, Picture& picture) { exchange(picture, 0.5); };
  CHECK(SmallFabric().judge_job(kJob, 10, steady).lost.most == 0);
  CHECK(!known(SmallFabric{.traffic_stuck = true}.judge_job(kJob, 10, steady).lost.likely));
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
