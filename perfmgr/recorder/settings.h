#pragma once

#include <string>
#include <vector>

#include "naming/places.h"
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
  std::vector<naming::RackEntry> racks;
};

// The key `racks` of the configuration. Throws config::Mistake.
std::vector<naming::RackEntry> read_racks(const config::Section& root);

}  // namespace perfmgr::recorder
