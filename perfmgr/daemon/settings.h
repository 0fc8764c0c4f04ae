#pragma once

#include <optional>

#include "discovery/local_port.h"
#include "perfmgr/alerts/settings.h"
#include "perfmgr/cli/command_line.h"
#include "perfmgr/config/section.h"
#include "perfmgr/http/settings.h"
#include "perfmgr/mad/p_key.h"
#include "perfmgr/recorder/settings.h"
#include "perfmgr/remote_write/settings.h"
#include "perfmgr/sweep/settings.h"

namespace perfmgr::daemon {

// How the fabric is reached. A reload cannot change it.
struct Access {
  discovery::LocalPort polling;
  discovery::LocalPort discovering;  // empty for the same as `polling`
  uint16_t p_key = mad::kDefaultPKey;
  std::string simulate;
  Milliseconds backfill{};

  bool operator==(const Access&) const = default;
};

struct Settings {
  recorder::Settings recorder;
  sweep::Settings sweep;
  Access access;
  uint64_t sweeps = 0;  // 0 for no end
  Milliseconds rescan_interval{300'000};
  bool verbose = false;
  alerts::Settings alerts;
  std::optional<http::Settings> http;
  std::optional<remote_write::Settings> remote_write;
};

// The daemon's flags. All but --config and --check-config are also keys of its file.
std::vector<Option> options();

// The file with the flags laid over it.
config::Section read_config(const Arguments& arguments);

// These throw Error for any mistake, also in a file that a setting names. They need no fabric.
Settings settings_from(const config::Section& root);
Settings load_settings(const Arguments& arguments);

}  // namespace perfmgr::daemon
