#pragma once

#include <string>

#include "fabric/counters.h"
#include "fabric/identity.h"

namespace perfmgr {

// The perfquery command that an operator could run to clear these counters of a port, and no
// others. `wide` are those read from PortCountersExtended; if there are both kinds, it is two
// commands with "; " between them.
std::string clear_command(Lid lid, uint8_t port, CounterSet counters, CounterSet wide);

}  // namespace perfmgr
