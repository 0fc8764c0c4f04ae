#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "fabric/identity.h"

namespace perfmgr::naming {

// The node-name-map of ibnetdiscover and OpenSM.
struct SwitchMap {
  std::unordered_map<Guid, std::string> names;
  std::vector<std::string> problems;  // "FILE:LINE: ..." for each line that gave no name
};

// Throws Error only if the file cannot be read at all.
SwitchMap read_switch_map(const std::string& path);

// The first of the other tools' default files that exists; empty if none does.
std::string default_switch_map_path();

}  // namespace perfmgr::naming
