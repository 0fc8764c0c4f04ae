#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "fabric/names.h"

namespace perfmgr::naming {

// The node that has taken this one's place by now, or the node itself.
Guid successor_of(const Names& names, Guid node);

// Hands out automatic names so that no two nodes share one, whatever their case, and none is
// another node's name in the map. A node that has been replaced holds no name of its own.
class UniqueNames {
 public:
  // Takes in the names there are. A node loses an automatic name that it would show and cannot
  // keep.
  explicit UniqueNames(Names& names);

  const NodeName& operator[](Guid node) const { return names_.at(node); }
  bool has_name(Guid node) const { return !names_.at(node).automatic.empty(); }

  // Who has this as an automatic name.
  std::optional<Guid> holder(std::string_view name) const;
  bool is_mapped_to_another(std::string_view name, Guid node) const;
  bool is_free(std::string_view name, Guid node) const;

  // The first that is free of `before` and `after` around 2, 3 and so on.
  std::string numbered_like(Guid node, const std::string& before, std::string_view after = "");

  // The name must be free.
  void give(Guid node, std::string name, NameSource source, std::string_view host = {});
  // Gives a name from the cabling, as "NAME-2" or the like if it is taken.
  void give_like(Guid node, const std::string& name);
  void release(Guid node);
  // Those that lost their name at the start, and have no other yet, get one like it.
  void name_displaced();

 private:
  Names& names_;
  std::map<Guid, std::string> displaced_;
  // All by lower-case name.
  std::unordered_map<std::string, Guid> automatic_;
  std::unordered_map<std::string, Guid> mapped_;
  std::unordered_map<std::string, unsigned> last_number_;
};

}  // namespace perfmgr::naming
