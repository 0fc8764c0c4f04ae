#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <set>

#include "fabric/tier.h"
#include "perfmgr/cabling/checks.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::cabling {
namespace {

using reports::count_of;

// How many cables lead to each switch above.
using Spread = std::map<const Node*, size_t>;

struct Switch {
  Spread up;
  size_t uplinks = 0, downlinks = 0;
  double up_capacity = 0, down_capacity = 0;
  bool rates_known = true;
};
using Switches = std::map<const Node*, Switch>;

Switches switches_of(const Layout& layout) {
  Switches switches;
  for (const Node& node : layout.topology.nodes()) {
    if (node.is_switch() && node.present) switches[&node];
  }
  for (const Cable& cable : layout.cables) {
    const Node *lower = cable.far->node, *upper = cable.near.node;
    if (layout.tier_of(lower) == layout.tier_of(upper)) continue;
    if (layout.tier_of(lower) > layout.tier_of(upper)) std::swap(lower, upper);
    const LinkRate rate = cable.near.port->rate;
    Switch& above = switches[upper];
    ++above.downlinks;
    above.down_capacity += rate.data_bytes_per_second();
    above.rates_known &= rate.known();
    if (!lower->is_switch()) continue;
    Switch& below = switches[lower];
    ++below.up[upper];
    ++below.uplinks;
    below.up_capacity += rate.data_bytes_per_second();
    below.rates_known &= rate.known();
  }
  return switches;
}

// Which switches reach each other by cables between tiers alone.
class Islands {
 public:
  Islands(const Layout& layout, const Switches& switches)
      : first_(layout.topology.nodes().data()), parents_(layout.topology.nodes().size()) {
    std::iota(parents_.begin(), parents_.end(), size_t{0});
    for (const auto& [node, own] : switches) {
      for (const auto& [upper, count] : own.up) parents_[of(node)] = of(upper);
    }
  }

  size_t of(const Node* node) {
    size_t at = node - first_;
    while (parents_[at] != at) at = parents_[at] = parents_[parents_[at]];
    return at;
  }

 private:
  const Node* first_;
  std::vector<size_t> parents_;
};

void add_cable_defect(const Layout& layout, DefectKind kind, const Cable& cable,
                      std::string_view problem, std::string_view advice, Inspection& inspection) {
  const PortKey near = cable.near.key(), far = cable.far->key();
  inspection.defects.push_back(
      {kind, near, far, fmt::format("{} <-> {} {}", layout.name(near), layout.name(far), problem),
       fmt::format("{} the cable at {}", advice, layout.place(near))});
}

void check_what_is_gone(const Layout& layout, Inspection& inspection) {
  for (const Node& node : layout.topology.nodes()) {
    if (!node.is_switch() || node.present || layout.names.at(node.guid).replaced_by) continue;
    inspection.defects.push_back(
        {.kind = DefectKind::Missing,
         .port = PortKey{node.guid, 0},
         .problem = fmt::format("the switch {} is gone", layout.name({node.guid, 0})),
         .advice = fmt::format("check the power of {}", layout.place({node.guid, 0})),
         .has_been_up = true});
  }
  for (const Cable& cable : cables(layout.topology)) {
    if (cable.up() || !cable.between_switches()) continue;
    if (!cable.near.node->present || !cable.far->node->present) continue;
    add_cable_defect(layout, DefectKind::Missing, cable, "is down", "reseat or replace",
                     inspection);
    inspection.defects.back().has_been_up = true;
  }
}

// A cable within a tier is by design if it joins what is otherwise apart, as in a dragonfly+, or if
// there are many.
void check_sideways(const Layout& layout, Islands& islands, Inspection& inspection) {
  std::vector<Cable> needless;
  size_t between_switches = 0;
  for (const Cable& cable : layout.cables) {
    if (!cable.between_switches() || is_internal(cable)) continue;
    ++between_switches;
    const Node *near = cable.near.node, *far = cable.far->node;
    if (near == far) {
      add_cable_defect(layout, DefectKind::Loop, cable, "leads back to its own switch",
                       "move or remove", inspection);
    } else if (layout.tier_of(near) == layout.tier_of(far) && islands.of(near) == islands.of(far)) {
      needless.push_back(cable);
    }
  }
  if (!layout.tree || needless.size() > std::max<size_t>(2, between_switches / 10)) return;
  for (const Cable& cable : needless) {
    add_cable_defect(layout, DefectKind::Tier, cable,
                     fmt::format("joins two switches of tier {}", layout.tier_of(cable.near.node)),
                     "move or remove", inspection);
  }
}

size_t cables_to(const Spread& spread, const Node* upper) {
  const auto found = spread.find(upper);
  return found == spread.end() ? 0 : found->second;
}

bool is_even(const Spread& spread) {
  const auto differs = [](const auto& a, const auto& b) { return a.second != b.second; };
  return std::ranges::adjacent_find(spread, differs) == spread.end();
}

// Judges the uplinks of switches of one model in one tier.
class UplinkCheck {
 public:
  UplinkCheck(const Layout& layout, std::span<const Switches::value_type* const> peers)
      : layout_(layout), peers_(peers) {
    for (const auto* peer : peers) {
      ++counts_[peer->second.uplinks];
      ++spreads_[peer->second.up];
      most_downlinks_ = std::max(most_downlinks_, peer->second.downlinks);
    }
    for (const auto& entry : spreads_) {
      if (entry.second < 2 || !is_even(entry.first)) continue;
      for (const auto& [upper, count] : entry.first) even_spreads_[upper].push_back(&entry);
    }
  }

  void report(Inspection& inspection) const {
    const auto [usual, usual_switches] = commonest(counts_);
    const bool counts_agree = 3 * usual_switches >= peers_.size() && are_twins();
    for (const auto* peer : peers_) {
      const auto& [node, own] = *peer;
      const auto* pattern = pattern_for(own);
      // A switch with half the hosts may have half the uplinks, and so may a whole row of them.
      const bool is_small = 2 * own.uplinks <= usual &&
                            own.downlinks * usual <= most_downlinks_ * own.uplinks &&
                            own.uplinks > 1;
      const bool is_a_kind =
          own.uplinks + 1 < usual && spreads_.at(own.up) >= 3 && is_even(own.up) &&
          (4 * own.uplinks <= 3 * usual || (pattern && pattern->first == own.up));
      if (is_small || is_a_kind) continue;
      const std::string name = layout_.name({node->guid, 0});
      std::string problem;
      // Without a clear majority, an even spread may as well be the design.
      const bool outvoted =
          2 * usual_switches > peers_.size() || peers_.size() == 2 || !is_even(own.up);
      if (counts_agree && own.uplinks < usual && outvoted) {
        problem =
            fmt::format("{} has {}, against {} on {} like it", name,
                        count_of(own.uplinks, "uplink"), usual, count_of(usual_switches, "switch"));
      } else if (pattern && pattern->first != own.up &&
                 pattern->second >= std::max<size_t>(2, 3 * spreads_.at(own.up) - 1)) {
        problem = fmt::format("{} spreads its uplinks unlike the {} beside it", name,
                              count_of(pattern->second, "switch"));
      } else {
        continue;
      }
      if (pattern && pattern->first != own.up)
        problem += ": " + differences(own.up, pattern->first);
      inspection.defects.push_back({DefectKind::Uplinks,
                                    PortKey{node->guid, 0},
                                    {},
                                    std::move(problem),
                                    "check the uplinks of " + layout_.place({node->guid, 0})});
    }
  }

 private:
  using Pattern = std::pair<const Spread, size_t>;

  // In a tree, most switches lead to the same ones as some other does.
  bool are_twins() const {
    std::map<std::set<const Node*>, size_t> by_uppers;
    for (const auto& [spread, count] : spreads_) {
      std::set<const Node*> uppers;
      for (const auto& [upper, cables] : spread) uppers.insert(upper);
      by_uppers[uppers] += count;
    }
    size_t twins = 0;
    for (const auto& [uppers, count] : by_uppers) twins += count > 1 ? count : 0;
    return peers_.size() <= 3 || 2 * twins >= peers_.size();
  }

  // The even spread of the most switches that has at least half of this one's cables.
  const Pattern* pattern_for(const Switch& own) const {
    const Pattern* best = nullptr;
    for (const auto& [upper, count] : own.up) {
      const auto found = even_spreads_.find(upper);
      if (found == even_spreads_.end()) continue;
      for (const Pattern* pattern : found->second) {
        if (best && pattern->second <= best->second) continue;
        size_t shared = 0;
        for (const auto& [to, cables] : own.up)
          shared += std::min(cables, cables_to(pattern->first, to));
        if (2 * shared >= own.uplinks) best = pattern;
      }
    }
    return best;
  }

  // "3 to spine2, not 4"
  std::string differences(Spread own, const Spread& usual) const {
    constexpr size_t kMostNamed = 4;
    for (const auto& [upper, count] : usual) own.try_emplace(upper, 0);
    std::vector<std::string> parts;
    for (const auto& [upper, count] : own) {
      if (count == cables_to(usual, upper)) continue;
      if (parts.size() == kMostNamed) return fmt::format("{}; and more", fmt::join(parts, "; "));
      parts.push_back(fmt::format("{} to {}, not {}", count, layout_.name({upper->guid, 0}),
                                  cables_to(usual, upper)));
    }
    return fmt::to_string(fmt::join(parts, "; "));
  }

  const Layout& layout_;
  std::span<const Switches::value_type* const> peers_;
  std::map<size_t, size_t> counts_;
  std::map<Spread, size_t> spreads_;
  std::unordered_map<const Node*, std::vector<const Pattern*>> even_spreads_;  // by each upper
  size_t most_downlinks_ = 0;
};

}  // namespace

void check_switches(const Layout& layout, Inspection& inspection) {
  check_what_is_gone(layout, inspection);
  const Switches switches = switches_of(layout);
  Islands islands(layout, switches);
  check_sideways(layout, islands, inspection);
  if (!layout.tree) {
    inspection.unchecked.emplace_back(
        "Not checked: uplinks and tiers, since the fabric is not a tree. A plan can check it.");
    return;
  }
  std::map<std::pair<unsigned, uint16_t>, std::vector<const Switches::value_type*>> kinds;
  for (const auto& entry : switches) {
    if (entry.second.uplinks == 0) continue;
    kinds[{layout.tier_of(entry.first), layout.model_of(entry.first)}].push_back(&entry);
  }
  for (const auto& [kind, peers] : kinds) UplinkCheck(layout, peers).report(inspection);
}

std::vector<TierSize> tier_sizes(const Layout& layout) {
  std::vector<TierSize> sizes;
  std::vector<Switch> sums;
  for (const auto& [node, own] : switches_of(layout)) {
    const size_t at = layout.tier_of(node) - kLeafTier;
    sizes.resize(std::max(sizes.size(), at + 1));
    sums.resize(sizes.size());
    ++sizes[at].switches;
    sizes[at].downlinks += own.downlinks;
    sizes[at].uplinks += own.uplinks;
    sums[at].down_capacity += own.down_capacity;
    sums[at].up_capacity += own.up_capacity;
    sums[at].rates_known &= own.rates_known;
    if (own.up_capacity == 0 || !own.rates_known) continue;
    sizes[at].worst_oversubscription =
        std::max(sizes[at].worst_oversubscription.value_or(0), own.down_capacity / own.up_capacity);
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sums[i].up_capacity == 0 || !sums[i].rates_known) continue;
    sizes[i].oversubscription = sums[i].down_capacity / sums[i].up_capacity;
  }
  return sizes;
}

}  // namespace perfmgr::cabling
