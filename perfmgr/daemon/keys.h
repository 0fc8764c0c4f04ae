#pragma once

#include <span>

#include "perfmgr/config/section.h"
#include "perfmgr/daemon/settings.h"

namespace perfmgr::daemon {

// A setting that is both a flag and a key of the file.
struct Key {
  const char* name;
  const char* value_name;  // empty for a flag that takes no value
  const char* shown_default;
  const char* help;
  void (*read)(const config::Section& value, Settings& settings);
  bool list = false;  // the flag may be repeated
};

// In the order in which they must be read.
std::span<const Key> keys();

}  // namespace perfmgr::daemon
