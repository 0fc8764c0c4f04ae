#pragma once

#include "naming/register.h"

namespace perfmgr::naming {

// Gives each node the name that its description asks for, unless another has or wants it too. A
// node that is refused, or has gone back to a factory description, keeps what it had.
void name_by_description(const Topology& topology, Register& names);

}  // namespace perfmgr::naming
