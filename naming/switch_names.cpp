#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>
#include <unordered_map>

#include "fabric/host.h"
#include "fabric/tier.h"
#include "naming/cabling_names.h"
#include "naming/description.h"
#include "naming/host_list.h"
#include "naming/host_span.h"

namespace perfmgr::naming {
namespace {

// What a switch is called. Other is one with no place among the three tiers of a tree.
enum class Role : uint8_t { Leaf, Spine, Core, Other };

std::vector<Role> switch_roles(const Topology& topology) {
  const std::vector<unsigned> tier = tiers(topology);
  std::vector<Role> roles(tier.size(), Role::Other);
  if (!is_tree(topology, tier)) return roles;
  for (size_t i = 0; i < tier.size(); ++i) {
    if (tier[i] >= kLeafTier && tier[i] <= kCoreTier) roles[i] = Role(tier[i] - kLeafTier);
  }
  return roles;
}

constexpr std::array<std::string_view, 4> kRoleWords{"leaf", "spine", "core", "switch"};

std::string_view word_for(Role role) { return kRoleWords.at(static_cast<size_t>(role)); }

// The widest name that leaves room for two ports and their figures on a line of a terminal.
constexpr size_t kLongestName = 24;

// The hosts on a switch.
struct AttachedHosts {
  std::string span;
  std::string rail;  // "mlx5_4", where most of them have other switches and reach this one by that
};

// The port of a named host at the other end of a switch's cable.
struct HostPort {
  std::string_view host;
  std::string rail;
};

std::optional<HostPort> host_port_at(const Port& port, const Topology& topology,
                                     const UniqueNames& names) {
  const Node* far = port.far_end ? topology.node(port.far_end->node) : nullptr;
  if (!far || !in_host(far->type)) return {};
  const NodeName& name = names[far->guid];
  if (name.mapped.empty() && (name.host.empty() || name.automatic.empty())) return {};
  const std::string_view text = name.text();
  HostPort found{host_in(text)};
  if (text.find(' ') != text.npos) found.rail = first_word(text.substr(text.find(' ') + 1));
  if (far->ports.size() > 1) found.rail += fmt::format("p{}", port.far_end->number);
  return found;
}

// For each of the topology's nodes.
std::vector<AttachedHosts> attached_hosts(const Topology& topology, const UniqueNames& names) {
  const auto nodes = topology.nodes();
  std::vector<std::vector<HostPort>> ports(nodes.size());
  std::unordered_map<std::string_view, std::set<size_t>> switches_of_host;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!nodes[i].is_switch()) continue;
    for (const Port& port : nodes[i].ports) {
      auto found = host_port_at(port, topology, names);
      if (!found) continue;
      switches_of_host[found->host].insert(i);
      ports[i].push_back(std::move(*found));
    }
  }
  std::vector<AttachedHosts> attached(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    std::set<std::string> hosts;
    std::map<std::string_view, size_t, decltype(&natural_less)> rails(natural_less);
    for (const HostPort& port : ports[i]) {
      hosts.emplace(port.host);
      if (switches_of_host[port.host].size() > 1) ++rails[port.rail];
    }
    const auto common = std::ranges::find_if(
        rails, [&](const auto& rail) { return rail.second * 2 > hosts.size(); });
    if (common != rails.end()) attached[i].rail = common->first;
    attached[i].span = host_span({hosts.begin(), hosts.end()});
  }
  return attached;
}

std::string joined(std::string_view role, std::string_view middle, std::string_view rail) {
  return fmt::format("{}-{}{}{}", role, middle, rail.empty() ? "" : "-", rail);
}

// "site-row7-gpu[1-32]" is "gpu[1-32]" after two. None if that would not start with a letter.
std::optional<std::string_view> without_words(std::string_view span, size_t count) {
  if (count == 0) return span;
  for (; count > 0; --count) {
    const size_t dash = span.find('-');
    if (dash == span.npos || dash > span.find('[')) return {};
    span.remove_prefix(dash + 1);
  }
  if (span.empty() || !std::isalpha(static_cast<unsigned char>(span[0]))) return {};
  return span;
}

class SwitchNamer {
 public:
  SwitchNamer(const Topology& topology, UniqueNames& names)
      : topology_(topology),
        names_(names),
        roles_(switch_roles(topology)),
        ranks_(roles_.size(), kUnranked),
        hosts_(attached_hosts(topology, names)) {}

  void name_all(Role role) {
    const std::vector<size_t> switches = in_walking_order(role);
    name_after_hosts(switches, role);
    number(switches, role);
  }

 private:
  static constexpr size_t kUnranked = SIZE_MAX;

  const Node& node(size_t position) const { return topology_.nodes()[position]; }

  // The first of the switches below that it is cabled to, and that one's port.
  std::pair<size_t, uint8_t> first_downlink(size_t position) const {
    std::pair<size_t, uint8_t> first{kUnranked, 0};
    for (const Port& port : node(position).ports) {
      const auto far = port.far_end ? topology_.position(port.far_end->node) : std::nullopt;
      if (far) first = std::min(first, {ranks_[*far], port.far_end->number});
    }
    return first;
  }

  // Leaves in the order of their hosts, and each level above in the order of the uplinks below it,
  // so that numbers follow the racks and do not depend on where discovery started.
  std::vector<size_t> in_walking_order(Role role) {
    std::vector<size_t> switches;
    std::vector<std::pair<size_t, uint8_t>> downlinks(roles_.size());
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (!node(i).is_switch() || roles_[i] != role) continue;
      switches.push_back(i);
      downlinks[i] = first_downlink(i);
      if (role == Role::Spine || role == Role::Core) hosts_[i] = {};
    }
    std::ranges::sort(switches, [&](size_t a, size_t b) {
      const AttachedHosts &ours = hosts_[a], &theirs = hosts_[b];
      if (ours.span != theirs.span) return natural_less(ours.span, theirs.span);
      if (ours.rail != theirs.rail) return natural_less(ours.rail, theirs.rail);
      return std::pair(downlinks[a], node(a).guid) < std::pair(downlinks[b], node(b).guid);
    });
    for (const size_t i : switches) ranks_[i] = next_rank_++;
    return switches;
  }

  bool needs_name(size_t position) const {
    const Guid guid = node(position).guid;
    return !names_.has_name(guid) && !names_[guid].replaced_by;
  }

  // The name after its hosts, less as many of their leading words as it takes to fit, so long as
  // what is left is no other switch's span. None if nothing fits.
  std::optional<std::string> fitting_name(size_t position, Role role,
                                          const std::set<std::string_view>& spans) const {
    const AttachedHosts& hosts = hosts_[position];
    const auto dashes = size_t(std::ranges::count(hosts.span, '-'));
    for (size_t dropped = 0; dropped <= dashes; ++dropped) {
      const auto rest = without_words(hosts.span, dropped);
      if (!rest) continue;
      std::string name = joined(word_for(role), *rest, hosts.rail);
      if (name.size() > kLongestName) continue;
      const auto ends_alike = [&](std::string_view span) { return span.ends_with(*rest); };
      if (dropped > 0 && std::ranges::count_if(spans, ends_alike) > 1) return {};
      return name;
    }
    return {};
  }

  // Where most such names would not fit, all are numbered, so that a table shows one pattern.
  void name_after_hosts(std::span<const size_t> switches, Role role) {
    std::set<std::string_view> spans;
    for (const size_t i : switches) spans.insert(hosts_[i].span);
    std::vector<std::pair<Guid, std::string>> chosen;
    size_t too_long = 0;
    for (const size_t i : switches) {
      if (hosts_[i].span.empty()) continue;
      auto name = fitting_name(i, role, spans);
      too_long += !name;
      if (name && needs_name(i)) chosen.emplace_back(node(i).guid, std::move(*name));
    }
    if (2 * too_long > switches.size()) return;
    for (const auto& [guid, name] : chosen) names_.give_like(guid, name);
  }

  // The rails of one group of hosts share a number: "leaf-03-mlx5_0", "leaf-03-mlx5_1".
  void number(std::span<const size_t> switches, Role role) {
    const size_t width = std::max<size_t>(2, std::to_string(switches.size()).size());
    size_t next = 1;
    std::optional<size_t> previous;
    for (const size_t i : switches) {
      if (!needs_name(i)) continue;
      const std::string_view rail = hosts_[i].rail;
      if (previous && (rail.empty() || hosts_[*previous].span != hosts_[i].span)) ++next;
      previous = i;
      const auto spelled = [&](size_t digits) {
        return joined(word_for(role), fmt::format("{:0{}}", next, digits), rail);
      };
      // "spine-007" would be mistaken for a "spine-07" from when the fabric was smaller.
      const auto is_free = [&] {
        bool free = true;
        for (size_t digits = 2; digits <= width; ++digits) {
          free = free && names_.is_free(spelled(digits), node(i).guid);
        }
        return free;
      };
      while (!is_free()) ++next;
      names_.give(node(i).guid, spelled(width), NameSource::Cabling);
    }
  }

  const Topology& topology_;
  UniqueNames& names_;
  // All parallel to the topology's nodes.
  std::vector<Role> roles_;
  std::vector<size_t> ranks_;
  std::vector<AttachedHosts> hosts_;
  size_t next_rank_ = 0;
};

}  // namespace

void name_switches(const Topology& topology, UniqueNames& names) {
  const auto lacks_name = [&](const Node& node) {
    return node.is_switch() && !names.has_name(node.guid);
  };
  if (std::ranges::none_of(topology.nodes(), lacks_name)) return;
  SwitchNamer namer(topology, names);
  for (const Role role : {Role::Leaf, Role::Spine, Role::Core, Role::Other}) namer.name_all(role);
}

}  // namespace perfmgr::naming
