#include "perfmgr/recorder/watched_map.h"

#include <sys/stat.h>

#include <filesystem>

#include "base/error.h"
#include "base/log.h"

namespace perfmgr::recorder {
namespace {

// Editors replace a file or write over it, and either changes one of these. All 0 if it is missing.
std::array<int64_t, 4> version_of(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return {};
  return {int64_t(file.st_ino), file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
}

}  // namespace

bool WatchedMap::refresh(const std::string& configured_path) {
  const std::string path = configured_path.empty()
                               ? naming::default_switch_map_path()
                               : std::filesystem::absolute(configured_path).string();
  const auto version = version_of(path);
  if (path == path_ && version == version_) return false;
  path_ = path;
  version_ = version;
  try {
    naming::SwitchMap read = path.empty() ? naming::SwitchMap() : naming::read_switch_map(path);
    for (const std::string& problem : read.problems) log::warning("{}", problem);
    if (read.names == map_.names) return false;
    if (!path.empty()) log::info("Read {} names from {}", read.names.size(), path);
    map_ = std::move(read);
    return true;
  } catch (const Error& error) {
    log::warning("Keeping the names as they are: {}", error.what());
    return false;
  }
}

}  // namespace perfmgr::recorder
