#pragma once

#include <array>
#include <optional>
#include <string>

#include "naming/switch_map.h"

namespace perfmgr::recorder {

// The switch map, read again whenever its file changes.
class WatchedMap {
 public:
  const naming::SwitchMap& map() const { return map_; }
  // Absolute; empty if there is no map.
  const std::string& path() const { return path_; }

  // Returns whether the names changed. A file that cannot be read leaves them as they are.
  bool refresh(const std::string& configured_path);

 private:
  naming::SwitchMap map_;
  std::string path_;
  std::optional<std::array<int64_t, 4>> version_;
};

}  // namespace perfmgr::recorder
