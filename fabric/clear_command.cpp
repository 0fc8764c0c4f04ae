#include "fabric/clear_command.h"

#include <fmt/core.h>

namespace perfmgr {

std::string clear_command(Lid lid, uint8_t port, CounterSet counters, CounterSet wide) {
  std::string commands;
  for (const bool extended : {false, true}) {
    uint32_t mask = 0;
    for (const Counter counter : extended ? counters& wide : counters - wide) {
      mask |= 1U << (extended ? info(counter).wide : info(counter).narrow).clear_bit;
    }
    if (mask == 0) continue;  // to perfquery, 0 means everything
    commands += fmt::format("{}perfquery {}-R {} {} {:#x}", commands.empty() ? "" : "; ",
                            extended ? "-x " : "", raw(lid), port, mask);
  }
  return commands;
}

}  // namespace perfmgr
