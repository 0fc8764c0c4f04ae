#include <fmt/core.h>

#include "base/units.h"
#include "perfmgr/cli/command_line.h"
#include "tests/health/trials/cable_trials.h"

namespace {

using namespace perfmgr;
using namespace perfmgr::health::trials;

int show(std::span<const std::string> false_incidents) {
  for (const std::string& text : false_incidents) fmt::print(stderr, "False incident: {}\n", text);
  return false_incidents.empty() ? 0 : 1;
}

int decline(const Setup& setup, size_t cables, Milliseconds longest) {
  const DeclineRun run = run_declines(cables, longest, setup);
  fmt::print("seed,decline_seconds,loses_light,warning_seconds\n");
  for (const FailingCable& cable : run.cables) {
    fmt::print("{},{:.0f},{:d},{}\n", setup.seed, seconds_in(cable.length), cable.loses_light,
               cable.warning ? fmt::format("{:.0f}", seconds_in(*cable.warning)) : "");
  }
  return show(run.false_incidents);
}

int spread(const Setup& setup, Milliseconds length) {
  const SpreadRun run = run_spread(length, setup);
  fmt::print("links,past_warning,past_error,flagged,incidents,missed,false_incidents\n");
  fmt::print("{},{},{},{},{},{},{}\n", run.links, run.past_warning, run.past_error, run.flagged,
             run.incidents, run.missed, run.false_incidents.size());
  return show(run.false_incidents);
}

}  // namespace

int main(int argc, char** argv) {
  const ProgramSpec program{
      .name = "cable_trials",
      .summary = "Try the rules on error rates and modules on a simulated fabric, and print CSV",
      .options = {{"fabric", "SOURCE", "fattree:RADIX:PODS or a dump", "fattree:8:4"},
                  {"interval", "DURATION", "Between sweeps", "1m"},
                  {"for", "DURATION", "Simulated time", "7d"},
                  {"seed", "N", "The seed", "1"},
                  {"db", "FILE", "Keep the history in this new file"}},
      .commands = {{.name = "declines",
                    .summary = "Let cables fail slowly, and say how early each was flagged",
                    .options = {{"cables", "N", "How many", "50"}}},
                   {.name = "spread", .summary = "Count incidents under a real spread of values"},
                   {.name = "history", .summary = "Write made-up readings to --db, for timing"}}};
  return run_program(program, argc, argv, [](const Invocation& invocation) {
    const Arguments& given = invocation.arguments;
    const Setup setup{given.get_or("fabric", "fattree:8:4"), Mode::Health,
                      parse_duration(given.get_or("interval", "1m")),
                      std::stoull(given.get_or("seed", "1")), given.get_or("db", "")};
    const Milliseconds length = parse_duration(given.get_or("for", "7d"));
    if (invocation.command == "spread") return spread(setup, length);
    if (invocation.command == "declines")
      return decline(setup, std::stoull(given.get_or("cables", "50")), length);
    write_long_history(length, setup);
    return 0;
  });
}
