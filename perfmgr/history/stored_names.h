#pragma once

#include "fabric/names.h"
#include "naming/switch_map.h"
#include "perfmgr/history/source.h"

namespace perfmgr::history {

// The nodes' present names, under a switch map if one is given. It reads no more of them than it
// must, and what it returns stays valid for as long as it lives.
class StoredNames {
 public:
  StoredNames(Source& source, const std::string& map_file);

  bool has_map() const { return map_.has_value(); }
  const Names& all();
  // Null if the node has no name.
  const NodeName* find(Guid node);

 private:
  std::optional<naming::SwitchMap> map_;
  Source& source_;
  std::optional<Names> all_;
  Names few_;
};

}  // namespace perfmgr::history
