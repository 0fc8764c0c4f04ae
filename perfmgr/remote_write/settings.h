#pragma once

#include <map>
#include <string>
#include <string_view>

#include "perfmgr/metrics/selection.h"

namespace perfmgr::remote_write {

struct Settings {
  std::string url;
  // One line: a bearer token, or with `user`, the password. Read again while it is refused.
  std::string secret_file;
  std::string user;
  std::string ca_file;  // in place of the system's certificates
  std::string tenant;   // Mimir's X-Scope-OrgID
  // On every series. `job` is "perfmgr" and `instance` this machine and shard, unless given here.
  std::map<std::string, std::string> labels;
  metrics::Selection collect;

  bool operator==(const Settings&) const = default;
};

// These throw UsageError, and return what they were given.
std::string checked_url(std::string_view url);
std::string checked_label_name(std::string_view name);

// Throws Error if the settings do not fit together or a file is unusable. Sends nothing.
void check(const Settings& settings);

}  // namespace perfmgr::remote_write
