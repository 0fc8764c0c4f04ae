#pragma once

#include <string>
#include <vector>

#include "base/descriptor.h"
#include "naming/switch_map.h"

namespace perfmgr::naming {

// Changes a switch map and leaves its other lines alone. The result has plain line feeds and no
// byte-order mark, as the other tools need. Editors of one file wait for each other.
class MapEditor {
 public:
  // Follows symbolic links. The file need not exist. Throws Error.
  explicit MapEditor(const std::string& path);

  SwitchMap map() const { return collect_names(lines_, path_); }

  // Adds a line for a node that has none. These throw UsageError for a name that cannot be written.
  void add(Guid node, std::string_view name);
  // Rewrites the node's line, keeping its comment, or adds one.
  void set(Guid node, std::string_view name) { replace(node, node, name); }
  // As set, on the line of `former` if it has one.
  void replace(Guid former, Guid node, std::string_view name);
  // Drops every line of the node. False if there is none.
  bool remove(Guid node);

  // Readers see the old file or the new, which keeps its owner and mode. Throws Error.
  void save() const;

 private:
  std::string path_;
  Descriptor folder_;  // locked, since the file itself is replaced
  std::vector<MapLine> lines_;
};

}  // namespace perfmgr::naming
