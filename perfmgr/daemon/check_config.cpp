#include "perfmgr/daemon/check_config.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "perfmgr/config/default_file.h"
#include "perfmgr/daemon/keys.h"
#include "perfmgr/http_client/client.h"
#include "perfmgr/sim/topologies.h"
#include "storage/retention_review.h"

namespace perfmgr::daemon {
namespace {

std::string shown_value(std::string_view key, const config::Section& value) {
  if (key == "m-key" || key == "vs-key") return "(hidden)";
  if (key == "remote-write") return http_client::origin_of(value.text());
  std::vector<std::string> parts;
  for (const config::Section& part : value.is_keys() ? value.entries() : value.items()) {
    parts.push_back(value.is_keys() ? part.key() + "=" + part.text() : part.text());
  }
  return printable(fmt::to_string(fmt::join(parts, ", ")));
}

}  // namespace

std::string check_config(const Arguments& arguments) {
  const config::Section root = read_config(arguments);
  const Settings settings = settings_from(root);
  if (!settings.access.simulate.empty()) sim::load_topology(settings.access.simulate);
  const recorder::Settings& recording = settings.recorder;
  const auto review = storage::review_retention(recording.database, recording.retention,
                                                recording.confirmed_deletions);
  if (!review.held_back.empty()) throw UsageError("{}", fmt::join(review.held_back, "\n"));

  const auto path = config::named_or_default(arguments.get("config"));
  std::string text =
      fmt::format("{}: no mistakes\n", path.value_or("The flags (there is no file)"));
  for (const Key& key : keys()) {
    if (const config::Section* value = root.find(key.name)) {
      text += fmt::format("  {}: {}{}\n", key.name, shown_value(key.name, *value),
                          arguments.has(key.name) ? " (from the flag)" : "");
    }
  }
  if (const config::Section* racks = root.find("racks")) {
    text += fmt::format("  racks: {} listed\n", racks->items().size());
  }
  if (const config::Section* health = root.find("health")) {
    std::vector<std::string> changed;
    for (const config::Section& entry : health->entries()) changed.push_back(entry.key());
    text += fmt::format("  health: sets {}\n", fmt::join(changed, ", "));
  }
  std::vector<std::string> routes;
  for (const alerts::Destination& destination : settings.alerts.destinations)
    routes.push_back(printable(destination.name));
  return text + fmt::format("  alerts: go to {}\n", fmt::join(routes, ", "));
}

}  // namespace perfmgr::daemon
