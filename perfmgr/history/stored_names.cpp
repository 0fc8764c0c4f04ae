#include "perfmgr/history/stored_names.h"

#include "naming/namer.h"
#include "storage/reader.h"

namespace perfmgr::history {

StoredNames::StoredNames(Source& source, const std::string& map_file) : source_(source) {
  if (map_file.empty()) return;
  map_ = naming::read_switch_map(map_file);
  for (const std::string& problem : map_->problems) source.note(problem);
}

const Names& StoredNames::all() {
  if (!all_) {
    all_ = source_.reader().names();
    if (map_) naming::apply_map(*map_, *all_);
  }
  return *all_;
}

const NodeName* StoredNames::find(Guid node) {
  // Most answers name a few nodes, and reading every name would take longer than the rest.
  constexpr size_t kMostSingleLookups = 256;
  const bool singly = !all_ && !map_ && few_.size() < kMostSingleLookups;
  if (singly && !few_.contains(node)) few_.merge(source_.reader().names({&node, 1}));
  const Names& names = singly ? few_ : all();
  const auto found = names.find(node);
  return found == names.end() ? nullptr : &found->second;
}

}  // namespace perfmgr::history
