#include <fmt/core.h>

#include "base/units.h"
#include "perfmgr/cli/command_line.h"
#include "tests/health/trials/trials.h"

namespace {

using namespace perfmgr;
using namespace perfmgr::health::trials;

void show(std::span<const std::string> false_incidents, const Setup& setup) {
  for (const std::string& text : false_incidents) {
    fmt::print(stderr, "False incident with seed {}, {}\n", setup.seed, text);
  }
}

void plant_faults(Setup setup, uint64_t seeds) {
  fmt::print("fault,gross,mode,seed,sweeps,in_time,false_incidents\n");
  for (const uint64_t end = setup.seed + seeds; setup.seed < end; ++setup.seed) {
    const Fault& fault = faults()[setup.seed % faults().size()];
    const Detection found = plant(fault, setup);
    fmt::print("\"{}\",{:d},{},{},{},{:d},{}\n", fault.name, !fault.patience, to_string(setup.mode),
               setup.seed, found.sweeps ? std::to_string(*found.sweeps) : "", found.in_time,
               found.false_incidents.size());
    show(found.false_incidents, setup);
  }
}

void stay_quiet(const Setup& setup, Milliseconds length) {
  const QuietRun run = run_quietly(length, setup);
  fmt::print("mode,sweeps,reboots,clears,timeouts,first_bytes,last_bytes,incidents\n");
  fmt::print("{},{},{},{},{},{},{},{}\n", to_string(setup.mode), run.sweeps, run.reboots,
             run.clears, run.timeouts, run.first_bytes, run.last_bytes, run.false_incidents.size());
  show(run.false_incidents, setup);
}

void weather_storm(const Setup& setup, size_t bad_cables) {
  fmt::print("phase,incidents,most_seconds,last_seconds\n");
  for (const Phase& phase : run_storm(bad_cables, setup)) {
    fmt::print("{},{},{:.3f},{:.3f}\n", phase.name, phase.incidents, phase.most_seconds,
               phase.last_seconds);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const ProgramSpec program{
      .name = "health_trials",
      .summary = "Try the health rules on a simulated fabric, and print CSV",
      .options = {{"fabric", "SOURCE", "fattree:RADIX:PODS or a dump", "fattree:8:4"},
                  {"mode", "MODE", "The daemon's mode", "health", {"health", "profile"}},
                  {"interval", "DURATION", "Between sweeps", "10s"},
                  {"rails", "N", "Of each host", "1"},
                  {"ndr", "", "Run every link at NDR, on the newest hardware"},
                  {"load", "N", "The traffic of a quiet run", "4"},
                  {"seed", "N", "The first seed", "1"},
                  {"db", "FILE", "Keep the history in this new file"}},
      .commands = {{.name = "faults",
                    .summary = "Plant one fault for each seed, of each kind in turn",
                    .options = {{"seeds", "N", "How many", "100"}}},
                   {.name = "storm",
                    .summary = "Time the sweeps while thousands of incidents open",
                    .options = {{"cables", "N", "How many go bad", "5000"}}},
                   {.name = "quiet",
                    .summary = "Count incidents on a healthy fabric",
                    .options = {{"for", "DURATION", "Simulated time", "7d"}}}}};
  return run_program(program, argc, argv, [](const Invocation& invocation) {
    const Arguments& given = invocation.arguments;
    Setup setup{given.get_or("fabric", "fattree:8:4"),
                given.get("mode") == "profile" ? Mode::Profile : Mode::Health,
                parse_duration(given.get_or("interval", "10s")),
                std::stoull(given.get_or("seed", "1")), given.get_or("db", "")};
    setup.load = std::stod(given.get_or("load", "4"));
    setup.rails = std::stoull(given.get_or("rails", "1"));
    if (given.has("ndr")) {
      setup.speed = Speed::NDR;
      setup.hardware = sim::Hardware::ConnectX7;
    }
    if (invocation.command == "faults") {
      plant_faults(setup, std::stoull(given.get_or("seeds", "100")));
    } else if (invocation.command == "storm") {
      weather_storm(setup, std::stoull(given.get_or("cables", "5000")));
    } else {
      stay_quiet(setup, parse_duration(given.get_or("for", "7d")));
    }
    return 0;
  });
}
