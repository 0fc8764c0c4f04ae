// Records a seeded congestion scenario as the daemon would, and prints its truth as JSON.
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/units.h"
#include "perfmgr/cli/command_line.h"
#include "perfmgr/recorder/stepped_run.h"
#include "perfmgr/sim/scenario.h"
#include "perfmgr/sim/topologies.h"

namespace perfmgr {
namespace {

using nlohmann::json;

json describe(const sim::PlantedRoot& root) {
  constexpr std::array kKinds{"incast", "slow_drain", "overloaded_link", "uneven_link",
                              "degraded_link"};
  json ports = json::array({json::array({to_string(root.port.node), root.port.number})});
  for (const PortKey port : root.equivalents) ports.push_back({to_string(port.node), port.number});
  return {{"kind", kKinds.at(size_t(root.kind))},
          {"ports", ports},
          {"since", format_utc(root.period.since)},
          {"until", format_utc(root.period.until)}};
}

json describe(const sim::Scenario& scenario) {
  constexpr std::array kCauses{"nothing", "fabric", "itself", "own_host"};
  const sim::Job& job = scenario.jobs.front();
  json truth{{"since", format_utc(scenario.period.since)},
             {"until", format_utc(scenario.period.until)},
             {"adaptive", scenario.settings.traffic.routing == sim::Routing::Adaptive},
             {"cause", kCauses.at(size_t(scenario.cause))},
             {"job_since", format_utc(std::max(job.period.since, scenario.period.since))},
             {"job_until", format_utc(std::min(job.period.until, scenario.period.until))},
             {"roots", json::array()}};
  for (const Guid adapter : sim::adapters_of(job.hosts)) {
    truth["adapters"].push_back(to_string(adapter));
  }
  for (const sim::PlantedRoot& root : scenario.roots) truth["roots"].push_back(describe(root));
  return truth;
}

int record(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  log::set_level(log::Level::Error);
  const Topology topology = sim::load_topology(*arguments.get("topology"));
  const Time start(std::chrono::seconds(1'767'225'600));
  const sim::Scenario scenario =
      sim::make_scenario(topology, std::stoull(*arguments.get("seed")), start);
  VirtualClock clock(scenario.period.since);
  sim::Fabric fabric(topology, clock, scenario.settings);
  play(scenario, fabric);
  recorder::SteppedRun run(fabric, fabric, clock,
                           {.database = *arguments.get("db"), .run = {.simulated = true}});
  run.record_until(scenario.period.until);
  run.close();
  std::cout << describe(scenario) << '\n';
  return 0;
}

}  // namespace
}  // namespace perfmgr

int main(int argc, char** argv) {
  const perfmgr::ProgramSpec program{
      .name = "record_scenario",
      .summary = "Records a congestion scenario, and prints what really happened in it",
      .options = {{.name = "topology",
                   .value_name = "SOURCE",
                   .help = "fattree:RADIX:PODS or an ibnetdiscover file",
                   .required = true},
                  {.name = "seed", .value_name = "N", .help = "Chooses the plot", .required = true},
                  {.name = "db", .value_name = "FILE", .help = "To create", .required = true}}};
  return perfmgr::run_program(program, argc, argv, perfmgr::record);
}
