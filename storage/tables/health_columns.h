#pragma once

#include <span>
#include <string>
#include <vector>

#include "fabric/incident.h"

// How the health tables spell their values.
namespace perfmgr::storage {

// "0x0002c90300a1b2c3:12 0x0002c90300a1b2c4:0"
std::string ports_text(std::span<const PortKey> ports);
std::vector<PortKey> ports_in(const std::string& text);

Severity severity_named(std::string_view name);

}  // namespace perfmgr::storage
