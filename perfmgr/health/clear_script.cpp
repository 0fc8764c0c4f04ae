#include "perfmgr/health/clear_script.h"

#include <fmt/core.h>

#include "base/text.h"
#include "fabric/clear_command.h"
#include "perfmgr/health/rules/rules.h"

namespace perfmgr::health {

std::string clear_script(const Ledger& ledger, const Topology& topology, const Names& names,
                         const std::optional<Targets>& chosen) {
  std::string commands;
  for (const Tally& tally : ledger.tallies()) {
    const CounterSet stuck = tally.stuck() & kErrorCounters;
    const auto cable = stuck.empty() ? std::nullopt : cable_at(topology, tally.port);
    if (!cable || (chosen && !chosen->covers(Subject::of(*cable)))) continue;
    const Node& node = *topology.node(tally.port.node);
    const Port& port = *topology.port(tally.port);
    // The LID of a port that is down may be another's by now.
    if (!node.present || !(node.is_switch() || port.up()) || !is_unicast(port.lid)) continue;
    commands +=
        fmt::format("{}  # {}: {}\n", clear_command(port.lid, port.number, stuck, tally.wide),
                    printable(name_of(names, tally.port)), iba_names(stuck));
  }
  return "#!/bin/sh\n"
         "# Clears the error counters that are stuck at their ceiling, and no others. Other tools\n"
         "# will see them fall to 0. Ports are addressed by LID, so make this afresh before "
         "use.\n" +
         (commands.empty() ? "# None is stuck.\n" : commands);
}

}  // namespace perfmgr::health
