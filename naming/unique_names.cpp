#include "naming/unique_names.h"

#include <fmt/core.h>

#include <cassert>
#include <utility>

#include "base/text.h"

namespace perfmgr::naming {

Guid successor_of(const Names& names, Guid node) {
  // The bound is for a damaged database, in which the chain might be a loop.
  for (size_t steps = 0; steps < names.size(); ++steps) {
    const auto found = names.find(node);
    if (found == names.end() || !found->second.replaced_by) break;
    node = *found->second.replaced_by;
  }
  return node;
}

UniqueNames::UniqueNames(Names& names) : names_(names) {
  automatic_.reserve(names.size());
  for (const auto& [node, name] : names) {
    if (!name.mapped.empty()) mapped_.emplace(lower_case(name.mapped), successor_of(names, node));
  }
  for (auto& [node, name] : names) {
    if (name.automatic.empty() || name.replaced_by) continue;
    const bool overruled = name.mapped.empty() && is_mapped_to_another(name.automatic, node);
    if (overruled || !automatic_.emplace(lower_case(name.automatic), node).second) {
      displaced_[node] = std::exchange(name.automatic, {});
    }
  }
}

std::optional<Guid> UniqueNames::holder(std::string_view name) const {
  const auto found = automatic_.find(lower_case(name));
  if (found == automatic_.end()) return {};
  return found->second;
}

bool UniqueNames::is_mapped_to_another(std::string_view name, Guid node) const {
  if (mapped_.empty()) return false;
  const auto found = mapped_.find(lower_case(name));
  return found != mapped_.end() && found->second != node;
}

bool UniqueNames::is_free(std::string_view name, Guid node) const {
  return !holder(name) && !is_mapped_to_another(name, node);
}

void UniqueNames::give(Guid node, std::string name, NameSource source, std::string_view host) {
  release(node);
  const bool added = automatic_.emplace(lower_case(name), node).second;
  assert(added);
  NodeName& entry = names_.at(node);
  entry.host = host;
  entry.automatic = std::move(name);
  entry.automatic_source = source;
}

std::string UniqueNames::numbered_like(Guid node, const std::string& before,
                                       std::string_view after) {
  unsigned& last = last_number_.try_emplace(lower_case(before), 1).first->second;
  while (true) {
    std::string name = fmt::format("{}{}{}", before, ++last, after);
    if (is_free(name, node)) return name;
  }
}

void UniqueNames::give_like(Guid node, const std::string& name) {
  give(node, is_free(name, node) ? name : numbered_like(node, name + "-"), NameSource::Cabling);
}

void UniqueNames::release(Guid node) {
  std::string& name = names_.at(node).automatic;
  automatic_.erase(lower_case(name));
  name.clear();
}

void UniqueNames::name_displaced() {
  for (const auto& [node, lost] : displaced_) {
    if (has_name(node)) continue;
    const NodeName before = names_.at(node);
    give(node, numbered_like(node, lost + "-"), before.automatic_source, before.host);
  }
}

}  // namespace perfmgr::naming
