#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "naming/map_line.h"

namespace perfmgr::naming {

// The node-name-map of ibnetdiscover and OpenSM.
struct SwitchMap {
  std::unordered_map<Guid, std::string> names;
  std::vector<std::string> problems;  // "FILE:LINE: ..." for each line that gave no name
};

constexpr size_t kLargestMapFile = size_t{16} << 20;
constexpr const char* kUsualMapPath = "/etc/rdma/ib-node-name-map";

// `source` names the file in problems.
SwitchMap collect_names(std::span<const MapLine> lines, std::string_view source);

// Throws Error only if the file cannot be read at all.
SwitchMap read_switch_map(const std::string& path);

// The first of the other tools' default files that exists; empty if none does.
std::string default_switch_map_path();

}  // namespace perfmgr::naming
