#include "base/log.h"
#include "base/text.h"
#include "naming/switch_map.h"
#include "perfmgr/commands/time_text.h"
#include "perfmgr/config/default_file.h"
#include "perfmgr/import/importer.h"
#include "tools/perfmgr-ctl/commands.h"

namespace perfmgr::ctl {

int import_files(const Arguments& arguments) {
  // Whoever names a database may have no right to read the daemon's file, and no use for it.
  const config::Section root = arguments.has("db") && !arguments.has("config")
                                   ? config::Section()
                                   : config::read_named_or_default(arguments.get("config"));
  recorder::Settings settings{.database = arguments.get_or("db", config::database_in(root))};
  settings.health = health::read_settings(root);
  settings.racks = recorder::read_racks(root);
  const config::Section* map = root.find("node-name-map");
  settings.node_name_map = arguments.get_or("node-name-map", map ? map->text() : "");
  if (!settings.node_name_map.empty()) naming::read_switch_map(settings.node_name_map);
  std::optional<Time> at;
  if (const auto text = arguments.get("at")) at = commands::parse_time(*text, wall_time());

  log::set_level(log::Level::Warning);
  const imports::Outcome outcome = imports::import_files(settings, arguments.all("path"), at);
  for (const std::string& line : outcome.lines) fmt::print("{}\n", line);
  fmt::print("Next: perfmgr-query --db {} verify\n", printable(settings.database));
  std::fflush(stdout);
  for (const std::string& note : outcome.notes) fmt::print(stderr, "Note: {}\n", note);
  return 0;
}

}  // namespace perfmgr::ctl
