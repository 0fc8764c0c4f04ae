#include "tools/perfmgr-map/sources.h"

#include <unistd.h>

#include "base/error.h"
#include "discovery/dump.h"
#include "discovery/merge.h"
#include "naming/namer.h"
#include "storage/reader.h"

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

Fabric from_database(const std::string& path, const naming::SwitchMap* map) {
  storage::Reader reader(path);
  Fabric fabric{reader.topology(Period::everything().until), reader.names()};
  if (fabric.topology.nodes().empty()) {
    throw Error("{} has no topology yet. Wait for perfmgrd's first sweep, or use --topology.",
                path);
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
  if (!arguments.has("db") && access(kDefaultDatabase, R_OK) != 0) return {};
  return from_database(arguments.get_or("db", kDefaultDatabase), map);
}

void refuse_without_fabric() {
  throw Error(
      "cannot read {}. Give a database with --db, or ibnetdiscover's output with --topology.",
      kDefaultDatabase);
}

std::string map_to_read(const Arguments& arguments) {
  return arguments.get_or("map", naming::default_switch_map_path());
}

std::string map_to_edit(const Arguments& arguments) {
  const std::string path = map_to_read(arguments);
  return path.empty() ? naming::kUsualMapPath : path;
}

}  // namespace perfmgr::map_tool
