#pragma once

#include <string>
#include <string_view>

#include "fabric/topology.h"

struct ibnd_fabric;

// The way from libibnetdisc's result in the scanning child to a topology in its parent.
namespace perfmgr::discovery {

// Leaves out ports that did not answer, unless a link to them was found.
Topology to_topology(const ibnd_fabric& fabric);

// Bytes that only the same build of the same program can read back.
std::string pack(const Topology& topology);

// Throws Error if the bytes end early.
Topology unpack(std::string_view bytes);

}  // namespace perfmgr::discovery
