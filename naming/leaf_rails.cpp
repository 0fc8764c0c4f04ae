#include "naming/leaf_rails.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "fabric/host.h"
#include "naming/host_list.h"

namespace perfmgr::naming {
namespace {

template <typename Key>
using Votes = std::map<Key, size_t>;

template <typename Key>
const std::pair<const Key, size_t>& winner(const Votes<Key>& votes) {
  return *std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; });
}

struct Uplink {
  std::string adapter;  // without its host's name, and with its port unless that is the first
  Guid leaf{};
};

std::vector<Uplink> uplinks_of(const Host& host, const Topology& topology, const Names& names) {
  std::vector<Uplink> uplinks;
  for (const CableEnd end : host.rails) {
    const std::optional<CableEnd> far = far_end_of(topology, end);
    if (!far || !far->node->is_switch()) continue;
    const std::string name =
        end.port->number > 1 ? name_of(names, end.key()) : name_of(names, end.node->guid);
    const size_t start = name.starts_with(host.name) ? host.name.size() : 0;
    uplinks.push_back({std::string(trim(std::string_view(name).substr(start))), far->node->guid});
  }
  std::ranges::sort(uplinks, natural_less, &Uplink::adapter);
  return uplinks;
}

}  // namespace

std::unordered_map<Guid, LeafRail> leaf_rails(const Topology& topology, const Names& names) {
  // Hosts name their adapters in several ways, and some lack one, so each name's place is voted on.
  std::map<std::string, Votes<unsigned>> places;
  std::unordered_map<Guid, Votes<std::string>> adapters_by_leaf;
  for (const Host& host : hosts(topology, names)) {
    const std::vector<Uplink> uplinks = uplinks_of(host, topology, names);
    if (uplinks.size() < 2) continue;
    for (unsigned i = 0; i < uplinks.size(); ++i) {
      ++places[uplinks[i].adapter][i + 1];
      ++adapters_by_leaf[uplinks[i].leaf][uplinks[i].adapter];
    }
  }
  std::unordered_map<Guid, LeafRail> rails;
  std::set<unsigned> numbers;
  for (const auto& [leaf, adapters] : adapters_by_leaf) {
    Votes<unsigned> votes;
    size_t all = 0;
    for (const auto& [adapter, count] : adapters) {
      votes[winner(places[adapter]).first] += count;
      all += count;
    }
    const auto& [number, count] = winner(votes);
    if (count < 2 || 3 * count <= 2 * all) continue;
    rails[leaf] = {number, winner(adapters).first};
    numbers.insert(number);
  }
  if (numbers.size() < 2) rails.clear();
  return rails;
}

}  // namespace perfmgr::naming
