#pragma once

#include <string>
#include <vector>

#include "perfmgr/health/settings.h"
#include "storage/retention.h"

namespace perfmgr::recorder {

struct Settings {
  std::string database;
  RunInfo run;
  storage::Retention retention;
  std::vector<std::string> confirmed_deletions;  // see storage::review_retention
  std::string node_name_map;  // empty for the other tools' default file, if there is one
  bool adapters = true;
  std::vector<std::string> exclude;  // selectors
  health::Settings health;
};

}  // namespace perfmgr::recorder
