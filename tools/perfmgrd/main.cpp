#include <fmt/core.h>

#include "discovery/scanner.h"
#include "perfmgr/daemon/daemon.h"
#include "perfmgr/daemon/settings.h"
#include "perfmgr/sim/topologies.h"

namespace {

using namespace perfmgr;

ProgramSpec program() {
  return {
      .name = "perfmgrd",
      .summary = "Records the traffic, errors and congestion of every port of an InfiniBand fabric",
      .options = daemon::options(),
      .examples = {{"perfmgrd --db fabric.db", "Record the fabric every ten seconds"},
                   {"perfmgrd --interval 1s --listen 9315",
                    "Every second, with the page and /metrics"},
                   {"perfmgrd --mode health --sweeps 1", "Check for new errors once, as from cron"},
                   {"perfmgrd --db demo.db --simulate fattree:8:8 --backfill 2h --sweeps 1",
                    "Make two hours of history with no hardware"},
                   {"perfmgrd --check-config --config perfmgr.yaml",
                    "Look for mistakes in a file"}},
      .details =
          "It only reads: no counter is ever reset. SIGHUP reloads the settings and scans "
          "the fabric; SIGTERM commits and exits."};
}

int check_config(const Arguments& arguments) {
  const daemon::Settings settings = daemon::load_settings(arguments);
  if (!settings.access.simulate.empty()) sim::load_topology(settings.access.simulate);
  const std::string path = daemon::config_path(arguments);
  fmt::print("{}: no mistakes\n", path.empty() ? "The flags (there is no file)" : path);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (const auto code = discovery::run_if_scan_child(argc, argv)) return *code;
  return run_program(program(), argc, argv, [](const Invocation& invocation) {
    const Arguments& arguments = invocation.arguments;
    return arguments.has("check-config") ? check_config(arguments) : daemon::run(arguments);
  });
}
