#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/text.h"
#include "fabric/shortfall.h"
#include "perfmgr/cabling/checks.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::cabling {
namespace {

using reports::count_of;

constexpr size_t kAlikeByDesign = 3;  // as in fabric/shortfall.h

// Hosts that differ in their numbers alone are likely to be of one kind: "gpu" for "gpu017".
std::string stem_of(std::string_view host) {
  std::string stem = lower_case(host);
  std::erase_if(stem, [](char c) { return c >= '0' && c <= '9'; });
  return stem;
}

std::string port_suffix(CableEnd end) {
  return end.port->number > 1 ? fmt::format(":{}", end.port->number) : "";
}

std::string rail_key(const Layout& layout, CableEnd end) {
  return adapter_key(layout.adapter_name(*end.node)) + port_suffix(end);
}

// The leaf of each of a host's adapter ports, by rail_key.
using Wiring = std::map<std::string, const Node*>;

struct CabledHost {
  std::string_view name;
  std::vector<Cable> cables;
  Wiring wiring;  // empty if its adapters' names do not tell them apart

  const Cable& cable(const Layout& layout, const std::string& key) const {
    return *std::ranges::find(cables, key,
                              [&](const Cable& x) { return rail_key(layout, *x.far); });
  }
};

std::vector<CabledHost> cabled_hosts(const Layout& layout, Inspection& inspection) {
  std::map<std::string_view, CabledHost> by_name;
  size_t nameless = 0;
  for (const Cable& cable : layout.cables) {
    if (!cable.near.node->is_switch() || !in_host(cable.far->node->type)) continue;
    const std::string_view name = layout.host_name(*cable.far->node);
    nameless += name.empty();
    if (name.empty()) continue;
    CabledHost& host = by_name[name];
    host.name = name;
    host.cables.push_back(cable);
    host.wiring[rail_key(layout, *cable.far)] = cable.near.node;
  }
  if (nameless > 0) {
    inspection.unchecked.push_back(
        fmt::format("Not checked: the rails of {} with no host name of its own.",
                    count_of(nameless, "adapter port")));
  }
  std::vector<CabledHost> all;
  for (auto& [name, host] : by_name) {
    if (host.wiring.size() < host.cables.size()) host.wiring.clear();
    all.push_back(std::move(host));
  }
  return all;
}

// A host of another kind has half as many adapters or fewer, and seldom comes alone.
bool lacks_adapters(size_t own, size_t hosts_like_it, size_t usual, size_t usual_hosts, bool kin) {
  if (own >= usual) return false;
  if (4 * own >= 3 * usual) return hosts_like_it == 1 || 2 * hosts_like_it <= usual_hosts;
  return kin && usual_hosts >= 2 && hosts_like_it <= std::max<size_t>(1, usual_hosts / 10) &&
         (own >= 2 || usual == 2);
}

// "mlx5_3", if some full host has every adapter that this one has.
std::string lacking(const Layout& layout, const CabledHost& host,
                    std::span<const CabledHost* const> full) {
  const auto key_less = [](const auto& a, const auto& b) { return a.first < b.first; };
  const auto peer = std::ranges::find_if(full, [&](const CabledHost* other) {
    return std::ranges::includes(other->wiring, host.wiring, key_less);
  });
  if (host.wiring.empty() || peer == full.end()) return {};
  std::vector<std::string> names;
  for (const auto& [key, leaf] : (*peer)->wiring) {
    if (host.wiring.contains(key)) continue;
    const CableEnd end = *(*peer)->cable(layout, key).far;
    names.push_back(std::string(layout.adapter_name(*end.node)) + port_suffix(end));
  }
  return fmt::format("; it lacks {}", fmt::join(names, ", "));
}

void check_adapter_counts(const Layout& layout, std::span<const CabledHost> hosts,
                          Inspection& inspection) {
  std::map<std::string, size_t> stems;
  for (const CabledHost& host : hosts) ++stems[stem_of(host.name)];
  // Hosts with names like no other are judged together, and only where little is lacking.
  std::map<std::tuple<bool, std::string, uint16_t>, std::vector<const CabledHost*>> kinds;
  for (const CabledHost& host : hosts) {
    const std::string stem = stem_of(host.name);
    const bool kin = stems[stem] > 1;
    std::map<uint16_t, size_t> models;
    for (const Cable& cable : host.cables) ++models[cable.far->node->device_id];
    kinds[{kin, kin ? stem : "", commonest(models).first}].push_back(&host);
  }
  for (const auto& [kind, peers] : kinds) {
    std::map<size_t, size_t> counts;
    for (const CabledHost* host : peers) ++counts[host->cables.size()];
    const auto [usual, usual_hosts] = commonest(counts);
    std::vector<const CabledHost*> full;
    for (const CabledHost* host : peers) {
      if (host->cables.size() == usual) full.push_back(host);
    }
    for (const CabledHost* host : peers) {
      const size_t own = host->cables.size();
      if (!lacks_adapters(own, counts[own], usual, usual_hosts, std::get<bool>(kind))) continue;
      inspection.defects.push_back(
          {DefectKind::Adapters,
           PortKey{host->cables[0].far->node->guid, 0},
           {},
           fmt::format("{} has {} up, against {} on {} like it{}", host->name,
                       count_of(own, "adapter port"), usual, count_of(usual_hosts, "host"),
                       lacking(layout, *host, full)),
           fmt::format("run ibstat on {}, and check its cables", host->name),
           std::string(host->name)});
    }
  }
}

// Finds adapters that are not on the leaf that the hosts beside them use for that adapter.
class RailCheck {
 public:
  RailCheck(const Layout& layout, std::span<const CabledHost> hosts) : layout_(layout) {
    for (const CabledHost& host : hosts) {
      if (host.wiring.size() < 2) continue;
      hosts_by_wiring_[host.wiring].push_back(&host);
      for (const auto& [key, leaf] : host.wiring) ++keys_on_leaf_[leaf][key];
    }
    for (const Group& group : hosts_by_wiring_) {
      const std::set<const Node*> leaves = leaves_of(group.first);
      if (group.second.size() < 2 || leaves.size() < 2) continue;
      for (const Node* leaf : leaves) patterns_on_leaf_[leaf].push_back(&group);
    }
  }

  void report(Inspection& inspection) const {
    const std::vector<Stray> all = strays();
    std::multimap<std::pair<const Node*, const Node*>, const Stray*> unpaired;
    std::map<const Stray*, const Stray*> partners;
    for (const bool in_one_host : {true, false}) {
      unpaired.clear();
      for (const Stray& stray : all) {
        if (partners.contains(&stray)) continue;
        auto [other, end] = unpaired.equal_range({stray.home, stray.cable.near.node});
        while (other != end && in_one_host && other->second->host != stray.host) ++other;
        if (other == end) {
          unpaired.emplace(std::pair(stray.cable.near.node, stray.home), &stray);
          continue;
        }
        partners.insert({{&stray, other->second}, {other->second, &stray}});
        unpaired.erase(other);
      }
    }
    for (const Stray& stray : all) {
      const auto partner = partners.find(&stray);
      inspection.defects.push_back(
          {DefectKind::Rail, stray.cable.near.key(), stray.cable.far->key(),
           fmt::format("{} is on {}, but {} beside it have that adapter on {}",
                       layout_.name(stray.cable.far->key()), layout_.name(stray.cable.near.key()),
                       count_of(stray.peers, "host"), layout_.name({stray.home->guid, 0})),
           advice(stray, partner == partners.end() ? nullptr : partner->second),
           std::string(stray.host->name)});
    }
  }

 private:
  using Group = std::pair<const Wiring, std::vector<const CabledHost*>>;
  struct Stray {
    const CabledHost* host;
    Cable cable;
    const Node* home;
    size_t peers;
  };

  static std::set<const Node*> leaves_of(const Wiring& wiring) {
    std::set<const Node*> leaves;
    for (const auto& [key, leaf] : wiring) leaves.insert(leaf);
    return leaves;
  }

  static std::vector<std::string> keys_of(const Wiring& wiring) {
    std::vector<std::string> keys;
    for (const auto& [key, leaf] : wiring) keys.push_back(key);
    return keys;
  }

  // The wiring of the most hosts that have these adapters, or a few more, on mostly these leaves.
  const Group* pattern_for(const Wiring& wiring) const {
    const Group* best = nullptr;
    for (const Node* leaf : leaves_of(wiring)) {
      const auto patterns = patterns_on_leaf_.find(leaf);
      if (patterns == patterns_on_leaf_.end()) continue;
      for (const Group* group : patterns->second) {
        if (best && group->second.size() <= best->second.size()) continue;
        const std::set<const Node*> leaves = leaves_of(group->first);
        size_t same_keys = 0, on_its_leaves = 0;
        for (const auto& [key, own_leaf] : wiring) {
          same_keys += group->first.contains(key);
          on_its_leaves += leaves.contains(own_leaf);
        }
        if (same_keys == wiring.size() && 2 * same_keys > group->first.size() &&
            2 * on_its_leaves >= wiring.size()) {
          best = group;
        }
      }
    }
    return best;
  }

  bool is_rare_on(const Node* leaf, const std::string& key) const {
    const auto& counts = keys_on_leaf_.at(leaf);
    return 2 * counts.at(key) <= commonest(counts).second;
  }

  std::vector<Stray> strays() const {
    // Where a third of the adapters of a kind of host are off the pattern, there are no rails.
    std::map<std::vector<std::string>, ptrdiff_t> conformity;
    std::vector<std::pair<const Group*, const Group*>> deviations;
    for (const Group& group : hosts_by_wiring_) {
      const Group* pattern = pattern_for(group.first);
      if (!pattern && leaves_of(group.first).size() == 1) continue;
      const ptrdiff_t off = std::ranges::count_if(group.first, [&](const auto& entry) {
        return !pattern || pattern->first.at(entry.first) != entry.second;
      });
      conformity[keys_of((pattern ? pattern : &group)->first)] +=
          std::ssize(group.second) * (std::ssize(group.first) - 3 * off);
      if (pattern && off > 0) deviations.emplace_back(&group, pattern);
    }
    std::vector<Stray> found;
    for (const auto& [group, pattern] : deviations) {
      if (conformity[keys_of(pattern->first)] < 0) continue;
      for (const CabledHost* host : group->second) {
        for (const auto& [key, leaf] : group->first) {
          const Node* home = pattern->first.at(key);
          if (leaf == home || !is_rare_on(leaf, key)) continue;
          found.push_back({host, host->cable(layout_, key), home, pattern->second.size()});
        }
      }
    }
    return found;
  }

  std::string advice(const Stray& stray, const Stray* partner) const {
    if (!partner) {
      return fmt::format("move the cable from {} to {}", layout_.place(stray.cable.near.key()),
                         layout_.place({stray.home->guid, 0}));
    }
    const auto end = [&](const Stray* of) {
      return (stray.host == partner->host ? *of->cable.far : of->cable.near).key();
    };
    return fmt::format("exchange the cables in {} and {}",
                       layout_.place(end(std::min(&stray, partner))),
                       layout_.place(end(std::max(&stray, partner))));
  }

  const Layout& layout_;
  std::map<Wiring, std::vector<const CabledHost*>> hosts_by_wiring_;
  std::unordered_map<const Node*, std::map<std::string, size_t>> keys_on_leaf_;
  std::unordered_map<const Node*, std::vector<const Group*>> patterns_on_leaf_;
};

struct Slower {
  bool operator()(LinkRate a, LinkRate b) const { return slower(a, b); }
};

// Links are alike if they join the same models in the same tiers, or the same adapter of kin hosts.
auto kind_of(const Layout& layout, const Cable& cable) {
  const auto end = [&](CableEnd of) {
    return std::pair(layout.tier_of(of.node), layout.model_of(of.node));
  };
  const std::string adapter =
      cable.between_switches()
          ? ""
          : stem_of(layout.host_name(*cable.far->node)) + ' ' + rail_key(layout, *cable.far);
  return std::tuple(std::min(end(cable.near), end(*cable.far)),
                    std::max(end(cable.near), end(*cable.far)), adapter);
}

}  // namespace

void check_hosts(const Layout& layout, Inspection& inspection) {
  const std::vector<CabledHost> hosts = cabled_hosts(layout, inspection);
  check_adapter_counts(layout, hosts, inspection);
  RailCheck(layout, hosts).report(inspection);
}

void check_speeds(const Layout& layout, Inspection& inspection) {
  using Rates = std::map<LinkRate, size_t, Slower>;
  std::map<decltype(kind_of(layout, {})), Rates> kinds;
  std::vector<std::pair<const Cable*, const Rates*>> rated;
  const auto leaf_and_rate = [](const Cable& cable) {
    return std::pair(cable.near.node, cable.near.port->rate.data_bytes_per_second());
  };
  std::map<std::pair<const Node*, double>, size_t> at_leaf;
  for (const Cable& cable : layout.cables) {
    if (!cable.near.port->rate.known()) continue;
    if (!cable.between_switches()) ++at_leaf[leaf_and_rate(cable)];
    Rates& rates = kinds[kind_of(layout, cable)];
    ++rates[cable.near.port->rate];
    rated.emplace_back(&cable, &rates);
  }
  if (const size_t unknown = layout.cables.size() - rated.size(); unknown > 0) {
    inspection.unchecked.push_back(fmt::format("Not checked: the speed of {}, which is not known.",
                                               count_of(unknown, "cable")));
  }
  std::unordered_map<PortKey, LinkRate> supported;
  for (const Shortfall& shortfall : shortfalls(layout.topology)) {
    supported[shortfall.cable.near.key()] = shortfall.expected;
  }
  for (const auto& [cable, rates] : rated) {
    const PortKey near = cable->near.key(), far = cable->far->key();
    const LinkRate rate = cable->near.port->rate;
    const auto [usual, usual_count] = commonest(*rates);
    // Many of a kind, or several hosts of one leaf, were built to be slower.
    const bool is_rare =
        2 * rates->at(rate) <= usual_count &&
        rates->at(rate) <= std::max<size_t>(4, usual_count / 10) &&
        (cable->between_switches() || at_leaf[leaf_and_rate(*cable)] < kAlikeByDesign);
    // Nobody builds a link one lane wide, except as a plane of an XDR port.
    const bool one_lane = rate.lanes == 1 && rate.speed < Speed::XDR;
    std::string against;
    if (slower(rate, usual) && (is_rare || one_lane)) {
      against =
          fmt::format("against {} on {} like it", to_string(usual), count_of(usual_count, "link"));
    } else if (supported.contains(near)) {
      against = "though both ends support " + to_string(supported[near]);
    } else if (one_lane) {
      against = "on one lane";
    } else {
      continue;
    }
    inspection.defects.push_back(
        {DefectKind::Slow, near, far,
         fmt::format("{} <-> {} runs at {}, {}", layout.name(near), layout.name(far),
                     to_string(rate), against),
         fmt::format("reseat or replace the cable at {}", layout.place(near)),
         std::string(layout.host_name(*cable->far->node))});
  }
}

}  // namespace perfmgr::cabling
