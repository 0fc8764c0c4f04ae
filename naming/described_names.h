#pragma once

#include "naming/unique_names.h"

namespace perfmgr::naming {

// Gives each node the name that its description asks for, unless another has or wants it too. A
// node that is refused, or has gone back to a factory description, keeps what it had. `earlier` is
// the topology that the present names were given for.
void name_by_description(const Topology& topology, const Topology& earlier, UniqueNames& names);

}  // namespace perfmgr::naming
