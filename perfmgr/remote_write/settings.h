#pragma once

#include <map>
#include <string>
#include <string_view>

#include "perfmgr/http_client/client.h"
#include "perfmgr/metrics/selection.h"

namespace perfmgr::remote_write {

struct Settings {
  http_client::Endpoint endpoint{.timeout = Milliseconds(30'000)};
  std::string tenant;  // for Mimir, Cortex or Thanos
  // On every series. `job` is "perfmgr" and `instance` this machine and shard, unless given here.
  std::map<std::string, std::string> labels;
  metrics::Selection collect;

  bool operator==(const Settings&) const = default;
};

// Throws Error if a setting or a file is unusable. Sends nothing.
void check(const Settings& settings);

}  // namespace perfmgr::remote_write
