#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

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

// The hosts on a switch.
struct Tenants {
  std::string span;
  std::string device;  // the one that most of them are attached by: "mlx5_4"
};

Tenants tenants_of(const Node& node, const Topology& topology, const Register& names) {
  std::vector<std::string> hosts;
  std::map<std::string_view, size_t> devices;
  for (const Port& port : node.ports) {
    const Node* far = port.far_end ? topology.node(port.far_end->node) : nullptr;
    if (!far || !in_host(far->type)) continue;
    const NodeName& name = names[far->guid];
    if (name.mapped.empty() && (name.host.empty() || name.automatic.empty())) continue;
    const std::string_view text = name.text();
    hosts.emplace_back(host_in(text));
    if (text.find(' ') != text.npos) ++devices[first_word(text.substr(text.find(' ') + 1))];
  }
  Tenants tenants;
  for (const auto& [device, count] : devices) {
    if (count * 2 > hosts.size()) tenants.device = device;
  }
  tenants.span = host_span(std::move(hosts));
  return tenants;
}

class SwitchNamer {
 public:
  SwitchNamer(const Topology& topology, Register& names)
      : topology_(topology),
        names_(names),
        roles_(switch_roles(topology)),
        ranks_(roles_.size(), kUnranked),
        tenants_(roles_.size()) {}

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
      if (role == Role::Leaf || role == Role::Other) {
        tenants_[i] = tenants_of(node(i), topology_, names_);
      }
    }
    std::ranges::sort(switches, [&](size_t a, size_t b) {
      const Tenants &ours = tenants_[a], &theirs = tenants_[b];
      if (ours.span != theirs.span) return natural_less(ours.span, theirs.span);
      if (ours.device != theirs.device) return natural_less(ours.device, theirs.device);
      return std::pair(downlinks[a], node(a).guid) < std::pair(downlinks[b], node(b).guid);
    });
    for (const size_t i : switches) ranks_[i] = next_rank_++;
    return switches;
  }

  bool needs_name(size_t position) const {
    const Guid guid = node(position).guid;
    return !names_.has_name(guid) && !names_[guid].replaced_by;
  }

  // Where the same hosts are on several switches, each is a rail, known by the hosts' device.
  void name_after_hosts(std::span<const size_t> switches, Role role) {
    std::map<std::string_view, std::set<std::string_view>> rails;
    for (const size_t i : switches) rails[tenants_[i].span].insert(tenants_[i].device);
    for (const size_t i : switches) {
      const Tenants& tenants = tenants_[i];
      if (!needs_name(i) || tenants.span.empty()) continue;
      std::string name = fmt::format("{}-{}", word_for(role), tenants.span);
      if (!tenants.device.empty() && rails[tenants.span].size() > 1) name += "-" + tenants.device;
      names_.give_like(node(i).guid, name);
    }
  }

  void number(std::span<const size_t> switches, Role role) {
    const size_t width = std::max<size_t>(2, std::to_string(switches.size()).size());
    size_t next = 1;
    for (const size_t i : switches) {
      while (needs_name(i)) {
        const auto spelled = [&](size_t digits) {
          return fmt::format("{}-{:0{}}", word_for(role), next, digits);
        };
        // "spine-007" would be mistaken for a "spine-07" from when the fabric was smaller.
        bool free = true;
        for (size_t digits = 2; digits <= width; ++digits) {
          free = free && names_.is_free(spelled(digits), node(i).guid);
        }
        if (free) names_.give(node(i).guid, spelled(width), NameSource::Cabling);
        ++next;
      }
    }
  }

  const Topology& topology_;
  Register& names_;
  // All parallel to the topology's nodes.
  std::vector<Role> roles_;
  std::vector<size_t> ranks_;
  std::vector<Tenants> tenants_;
  size_t next_rank_ = 0;
};

}  // namespace

void name_switches(const Topology& topology, Register& names) {
  const auto lacks_name = [&](const Node& node) {
    return node.is_switch() && !names.has_name(node.guid);
  };
  if (std::ranges::none_of(topology.nodes(), lacks_name)) return;
  SwitchNamer namer(topology, names);
  for (const Role role : {Role::Leaf, Role::Spine, Role::Core, Role::Other}) namer.name_all(role);
}

}  // namespace perfmgr::naming
