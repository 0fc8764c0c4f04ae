#include "naming/tenure.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "naming/directory.h"

namespace perfmgr::naming {
namespace {

// Selectors know one name for each node, so each tenure is listed as a node of its own, under a
// spare GUID. The real node keeps its addresses, which mean it at any time.
class StandIns {
 public:
  StandIns(Period period, std::vector<NodeListing> real, Names present, const Tenures& tenures)
      : nodes(std::move(real)), names(std::move(present)) {
    for (size_t i = 0, count = nodes.size(); i < count; ++i) {
      const auto found = tenures.find(nodes[i].guid);
      if (found == tenures.end()) continue;
      const bool counts = nodes[i].present || is_missed(nodes[i], names);
      for (const Tenure& tenure : found->second) {
        const Guid guid = spare_guid();
        nodes.push_back({guid, nodes[i].type, counts && tenure.period.overlaps(period)});
        names[guid] = tenure.name;
        stands_for.emplace(guid, std::pair(found->first, &tenure));
      }
      names[found->first] = {};
    }
    link_namesakes();
  }

  std::vector<NodeListing> nodes;
  Names names;
  std::map<Guid, std::pair<Guid, const Tenure*>> stands_for;

 private:
  Guid spare_guid() {
    while (names.contains(Guid{--spare_})) continue;
    return Guid{spare_};
  }

  // A name that passed from one node to another is not ambiguous.
  void link_namesakes() {
    std::unordered_map<std::string, Guid> holders;
    for (const auto& [node, name] : names) {
      if (!stands_for.contains(node)) holders.emplace(lower_case(name.text()), node);
    }
    for (const auto& entry : stands_for) {
      NodeName& name = names[entry.first];
      const Guid holder = holders.emplace(lower_case(name.text()), entry.first).first->second;
      name.replaced_by = holder == entry.first ? std::nullopt : std::optional(holder);
    }
  }

  uint64_t spare_ = UINT64_MAX;
};

}  // namespace

Tenures tenures_of(std::span<const FormerName> former, const Names& names) {
  Tenures tenures;
  for (const FormerName& before : former) {
    const auto present = names.find(before.node);
    if (present == names.end()) continue;
    std::vector<Tenure>& all = tenures[before.node];
    if (all.empty()) all.push_back({Period::everything(), present->second});
    Tenure earlier{{all.back().period.since, before.until}, present->second};
    earlier.name.automatic = before.automatic;
    earlier.name.host = before.host;
    all.back().period.since = before.until;
    all.insert(all.end() - 1, std::move(earlier));
  }
  return tenures;
}

const Tenure& tenure_at(std::span<const Tenure> tenures, Time time) {
  return *std::ranges::upper_bound(tenures.first(tenures.size() - 1), time, {},
                                   [](const Tenure& tenure) { return tenure.period.until; });
}

DatedMatches match_as_of(Period period, Matcher matcher, std::string_view selector,
                         std::vector<NodeListing> nodes, const Names& names,
                         const Tenures& tenures) {
  if (tenures.empty()) return {matcher(selector, nodes, names)};
  const StandIns listed(period, std::move(nodes), names, tenures);
  DatedMatches dated{matcher(selector, listed.nodes, listed.names)};
  std::vector<Guid> throughout;
  for (Selection& selection : dated.matches.found) {
    const auto stand_in = listed.stands_for.find(selection.node);
    if (stand_in == listed.stands_for.end()) {
      throughout.push_back(selection.node);
      continue;
    }
    const auto [node, tenure] = stand_in->second;
    selection.node = node;
    if (!tenure->period.overlaps(period)) continue;
    const Picked own{Periods(tenure->period), tenure->name};
    Picked& picked = dated.in_part.try_emplace(node, own).first->second;
    if (tenure->period.until > picked.time.hull().until) picked.name = own.name;
    picked.time.add(own.time);
  }
  for (const Guid node : throughout) dated.in_part.erase(node);
  std::erase_if(dated.in_part, [&](const auto& entry) { return entry.second.time.covers(period); });
  drop_repeats(dated.matches.found);
  return dated;
}

}  // namespace perfmgr::naming
