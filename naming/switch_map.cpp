#include "naming/switch_map.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/file.h"

namespace perfmgr::naming {

SwitchMap collect_names(std::span<const MapLine> lines, std::string_view source) {
  // The wrong file altogether should not flood a log.
  constexpr size_t kMostProblems = 100;
  SwitchMap map;
  for (size_t i = 0; i < lines.size(); ++i) {
    const MapLine& line = lines[i];
    std::string problem;
    if (line.name.empty()) {
      problem = line.fault;
    } else if (!map.names.try_emplace(*line.guid, line.name).second) {
      problem = fmt::format("{} is '{}' already, and the first name counts", to_string(*line.guid),
                            map.names[*line.guid]);
    }
    if (problem.empty() || map.problems.size() > kMostProblems) continue;
    if (map.problems.size() == kMostProblems) problem = "more problems follow";
    map.problems.push_back(fmt::format("{}:{}: {}", source, i + 1, problem));
  }
  return map;
}

SwitchMap read_switch_map(const std::string& path) {
  return collect_names(parse_map_lines(read_text_file(path, kLargestMapFile)), path);
}

std::string default_switch_map_path() {
  for (const char* path : {kUsualMapPath, "/etc/opensm/ib-node-name-map"}) {
    if (access(path, F_OK) == 0) return path;
  }
  return {};
}

}  // namespace perfmgr::naming
