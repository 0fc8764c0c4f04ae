#include <fmt/core.h>

#include "discovery/scanner.h"
#include "perfmgr/daemon/check_config.h"
#include "perfmgr/daemon/daemon.h"
#include "perfmgr/daemon/settings.h"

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

}  // namespace

int main(int argc, char** argv) {
  if (const auto code = discovery::run_if_scan_child(argc, argv)) return *code;
  return run_program(program(), argc, argv, [](const Invocation& invocation) {
    const Arguments& arguments = invocation.arguments;
    if (!arguments.has("check-config")) return daemon::run(arguments);
    fmt::print("{}", daemon::check_config(arguments));
    return 0;
  });
}
