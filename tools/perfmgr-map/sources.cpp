#include "tools/perfmgr-map/sources.h"

#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "discovery/dump.h"
#include "discovery/merge.h"
#include "naming/namer.h"
#include "perfmgr/config/default_file.h"
#include "storage/reader.h"
#include "storage/tables/names_table.h"

namespace perfmgr::map_tool {
namespace {

void rename_nodes(Fabric& fabric, const naming::SwitchMap& map) {
  fabric.names = naming::assign_names(fabric.topology, fabric.names, map, wall_time()).names;
}

// Each dump is a later view of the fabric, as the daemon would have seen it.
Fabric from_dumps(std::span<const std::string> paths, const naming::SwitchMap& map) {
  Fabric fabric;
  for (const std::string& path : paths) {
    const Topology seen = discovery::read_dump(path == "-" ? "/dev/stdin" : path);
    if (auto merged = discovery::merge(fabric.topology, seen)) fabric.topology = std::move(*merged);
    rename_nodes(fabric, map);
  }
  return fabric;
}

std::optional<storage::Reader> open_history(const Arguments& arguments) {
  if (arguments.has("topology")) return {};
  const std::string path = arguments.has("db") ? *arguments.get("db") : config::default_database();
  if (!arguments.has("db") && access(path.c_str(), R_OK) != 0) return {};
  return std::optional<storage::Reader>(std::in_place, path);
}

std::string daemon_map(const Arguments& arguments) {
  auto reader = open_history(arguments);
  return reader ? storage::read_switch_map_path(reader->database()) : "";
}

// Root edits maps, and whoever can write the database chooses this path.
bool is_plainly_a_map(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const naming::SwitchMap map = naming::read_switch_map(path);
  return map.names.size() > map.problems.size();
}

Fabric from_database(storage::Reader& reader, const naming::SwitchMap* map) {
  Fabric fabric{reader.topology(Period::everything().until), reader.names()};
  if (fabric.topology.nodes().empty()) {
    throw Error("{} has no topology yet. Wait for perfmgrd's first sweep, or use --topology.",
                reader.database().path());
  }
  if (map) rename_nodes(fabric, *map);
  return fabric;
}

}  // namespace

std::optional<Fabric> load_fabric(const Arguments& arguments, const naming::SwitchMap* map) {
  if (arguments.has("topology")) {
    if (arguments.has("db")) throw UsageError("give --db or --topology, not both.");
    return from_dumps(arguments.all("topology"), map ? *map : naming::SwitchMap());
  }
  auto reader = open_history(arguments);
  if (!reader) return {};
  return from_database(*reader, map);
}

void refuse_without_fabric() {
  const std::string path = config::default_database();
  // It says how to get permission.
  if (access(path.c_str(), R_OK) != 0 && errno == EACCES) const storage::Reader refused(path);
  throw Error(
      "there is no database at {}. Give one with --db, or ibnetdiscover's output with --topology.",
      path);
}

std::string map_to_read(const Arguments& arguments) {
  if (const auto given = arguments.get("map")) return *given;
  // A database that was copied here may name a file on another machine.
  const std::string stored = daemon_map(arguments);
  return access(stored.c_str(), F_OK) == 0 ? stored : naming::default_switch_map_path();
}

std::string map_to_edit(const Arguments& arguments) {
  if (const auto given = arguments.get("map")) return *given;
  std::string usual = naming::default_switch_map_path();
  if (usual.empty()) usual = naming::kUsualMapPath;
  std::string stored = daemon_map(arguments);
  if (stored.empty() || stored == usual) return usual;
  if (is_plainly_a_map(stored)) return stored;
  throw UsageError(
      "perfmgrd reads its map from {0}, which holds no names. To edit that file, say so with --map "
      "{0}.",
      printable(stored));
}

std::string why_daemon_lags(const Arguments& arguments, const std::string& map) {
  auto reader = open_history(arguments);
  if (!reader) return {};
  const std::string stored = storage::read_switch_map_path(reader->database());
  std::error_code missing;
  if (!std::filesystem::equivalent(stored.empty() ? naming::default_switch_map_path() : stored, map,
                                   missing)) {
    return fmt::format("perfmgrd reads {}. Start it with --node-name-map {} to use this one.",
                       stored.empty() ? "no map" : stored, map);
  }
  if (reader->status().recording) return {};
  return fmt::format(
      "perfmgrd is not running. Until it is, queries need --node-name-map {} to show these names.",
      map);
}

}  // namespace perfmgr::map_tool
