#include "perfmgr/sim/scenario.h"

#include <algorithm>

#include "base/error.h"
#include "perfmgr/sim/scenario_draft.h"

namespace perfmgr::sim {
namespace {

constexpr size_t kFewestHosts = 4;
constexpr int kPlots = 20;
constexpr int kDraftsPerPlot = 16;
constexpr Milliseconds kRoughStep{10'000};

constexpr double kUnharmed = 0.02;
constexpr double kHarmed = 0.1;
constexpr double kMostOfTheHarm = 0.8;
constexpr double kLeadOverUnplanted = 2;
// In stalled seconds for each second that the root lasts.
constexpr double kLeastBite = 0.2;

void begin(const PlantedRoot& root, Fabric& fabric) {
  if (root.kind == RootKind::SlowDrain) fabric.set_drain(root.far_end, root.drain);
  if (root.kind == RootKind::UnevenLink) fabric.set_favoured(root.port, true);
  if (root.rate) fabric.retrain(root.port, *root.rate);
  if (root.bit_error_rate > 0) fabric.set_bit_error_rate(root.far_end, root.bit_error_rate);
}

void mend(const PlantedRoot& root, LinkRate usual_rate, Fabric& fabric) {
  if (root.kind == RootKind::SlowDrain) fabric.set_drain(root.far_end, 1);
  if (root.kind == RootKind::UnevenLink) fabric.set_favoured(root.port, false);
  if (root.rate) fabric.retrain(root.port, usual_rate);
  if (root.bit_error_rate > 0) fabric.set_bit_error_rate(root.far_end, 0);
}

bool roots_stand_out(Scenario& scenario, std::vector<Bottleneck> bottlenecks) {
  for (PlantedRoot& root : scenario.roots) {
    root.stalled_seconds = 0;
    std::erase_if(bottlenecks, [&](const Bottleneck& found) {
      if (root.is(found.port)) root.stalled_seconds += found.stalled_seconds;
      return root.is(found.port);
    });
  }
  const double rival = bottlenecks.empty() ? 0 : bottlenecks.front().stalled_seconds;
  scenario.unplanted = std::move(bottlenecks);
  return std::ranges::all_of(scenario.roots, [&](const PlantedRoot& root) {
    return root.stalled_seconds >=
           std::max(kLeadOverUnplanted * rival, kLeastBite * seconds_in(root.period.length()));
  });
}

bool cause_is_plain(Scenario& scenario, const JobOutcome& outcome) {
  scenario.lost_share = outcome.lost_share();
  double own = 0;
  for (const Delay& delay : outcome.delays) own += delay.own_seconds / outcome.seconds;
  for (PlantedRoot& root : scenario.roots) {
    root.lost_share = 0;
    for (const Delay& delay : outcome.delays) {
      if (root.is(delay.bottleneck)) root.lost_share += delay.seconds / outcome.seconds;
    }
  }
  if (scenario.cause == Cause::Nothing) return scenario.lost_share < kUnharmed;
  const double explained =
      scenario.cause == Cause::Itself ? own : scenario.roots.front().lost_share;
  // For the fabric to be innocent, it must have cost the job next to nothing.
  const double unexplained = scenario.lost_share - explained;
  return explained >= kHarmed &&
         (scenario.cause == Cause::Fabric ? explained >= kMostOfTheHarm * scenario.lost_share
                                          : unexplained < kUnharmed);
}

// Fills in what happens. False if that is not what was meant.
bool rehearse(const Topology& topology, Scenario& scenario, Milliseconds step) {
  Settings settings = scenario.settings;
  settings.traffic.step = step;
  settings.wear = {};
  VirtualClock clock(scenario.period.since);
  Fabric fabric(topology, clock, settings);
  play(scenario, fabric);
  clock.sleep_until(clock.now() + scenario.period.length());
  return roots_stand_out(scenario, fabric.bottlenecks()) &&
         cause_is_plain(scenario, fabric.outcome(scenario.jobs.front().name));
}

}  // namespace

bool PlantedRoot::is(PortKey sender) const {
  return sender == port || std::ranges::count(equivalents, sender) > 0;
}

Scenario make_scenario(const Topology& topology, uint64_t seed, Time start) {
  const std::vector<Host> hosts = find_hosts(topology);
  const Network network(topology, Hardware::Typical, seed);
  Router router(network);
  Random random(seed, kScenario);
  for (int plots = 0; plots < kPlots && hosts.size() >= kFewestHosts; ++plots) {
    const Plot plot = draw_plot(random);
    for (int drafts = 0; drafts < kDraftsPerPlot; ++drafts) {
      auto scenario = ScenarioDraft(network, router, hosts, random).write(plot, start);
      if (scenario && rehearse(topology, *scenario, kRoughStep) &&
          rehearse(topology, *scenario, scenario->settings.traffic.step)) {
        return std::move(*scenario);
      }
    }
  }
  throw Error("No scenario fits a topology with {} hosts. Try a larger one.", hosts.size());
}

void play(const Scenario& scenario, Fabric& fabric) {
  for (const Job& job : scenario.jobs) fabric.start(job);
  for (const PlantedRoot& root : scenario.roots) {
    fabric.at(root.period.since, [root, &fabric] { begin(root, fabric); });
    if (root.period.until >= scenario.period.until) continue;
    fabric.at(root.period.until,
              [root, &fabric, rate = fabric.rate(root.port)] { mend(root, rate, fabric); });
  }
  fabric.catch_up();  // a fault that is there from the start is there for the first scan
}

}  // namespace perfmgr::sim
