#include "perfmgr/daemon/settings.h"

#include "base/paths.h"
#include "naming/switch_map.h"
#include "perfmgr/cabling/plan.h"
#include "perfmgr/config/default_file.h"
#include "perfmgr/daemon/keys.h"

namespace perfmgr::daemon {
namespace {

// Runs a check, and blames the key for an Error that does not say where it comes from.
template <typename Check>
void blame(const config::Section& key, Check check) {
  try {
    check();
  } catch (const config::Mistake&) {
    throw;
  } catch (const Error& error) {
    key.fail(error.what());
  }
}

// Racks in the settings go after those of the plan, and so win.
void read_plan(const config::Section& files, recorder::Settings& settings) {
  std::vector<std::string> paths;
  for (const config::Section& file : files.items()) paths.push_back(file.text());
  if (paths.empty()) return;
  settings.health.plan = std::make_shared<const cabling::Plan>(cabling::read_plan(paths));
  const std::vector<naming::RackEntry> racks = cabling::racks_in(*settings.health.plan);
  settings.racks.insert(settings.racks.begin(), racks.begin(), racks.end());
}

}  // namespace

std::vector<Option> options() {
  std::vector<Option> all{
      {"config", "FILE", "The YAML file, whose keys are these flags; flags win", kDefaultConfig},
      {"check-config", "", "Check and list the settings; needs no fabric"}};
  for (const Key& key : keys()) {
    all.push_back({key.name, key.value_name, key.help, key.shown_default, {}, false, key.list});
  }
  return all;
}

config::Section read_config(const Arguments& arguments) {
  config::Section root = config::read_named_or_default(arguments.get("config"));
  std::vector<std::string_view> allowed{"health", "alerts", "racks"};
  for (const Key& key : keys()) {
    allowed.emplace_back(key.name);
    if (arguments.has(key.name))
      root.override_with_flag(key.name, arguments.all(key.name), key.list);
  }
  root.allow_keys(allowed);
  return root;
}

Settings settings_from(const config::Section& root) {
  Settings settings;
  settings.recorder.database = kDefaultDatabase;
  for (const Key& key : keys()) {
    if (const auto* value = root.find(key.name)) blame(*value, [&] { key.read(*value, settings); });
  }
  settings.recorder.health = health::read_settings(root);
  settings.recorder.racks = recorder::read_racks(root);
  if (const auto* files = root.find("plan"))
    blame(*files, [&] { read_plan(*files, settings.recorder); });
  settings.alerts = alerts::read_settings(root);

  RunInfo& run = settings.recorder.run;
  run.simulated = !settings.access.simulate.empty();
  run.one_shot = settings.sweeps > 0;
  settings.sweep.mode = run.mode;
  settings.sweep.interval = run.interval;

  if (const auto* map = root.find("node-name-map"))
    blame(*map, [&] { naming::read_switch_map(map->text()); });
  if (const auto* listen = root.find("listen")) {
    blame(*listen, [&] { http::check(*settings.http); });
  } else {
    settings.http.reset();
  }
  if (const auto* url = root.find("remote-write")) {
    blame(*url, [&] { remote_write::check(*settings.remote_write); });
  } else {
    settings.remote_write.reset();
  }
  return settings;
}

Settings load_settings(const Arguments& arguments) { return settings_from(read_config(arguments)); }

}  // namespace perfmgr::daemon
