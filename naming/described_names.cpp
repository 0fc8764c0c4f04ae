#include "naming/described_names.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "naming/description.h"

namespace perfmgr::naming {
namespace {

struct Claim {
  const Node* node;
  std::string name;
  std::string key;  // the name in lower case
};

bool same_machine(const Node& a, const Node& b) {
  return a.system_guid != Guid{} && a.system_guid == b.system_guid;
}

void grant(const Claim& claim, std::string name, Register& names) {
  const bool in_host = claim.node->type == NodeType::Adapter;
  names.give(claim.node->guid, std::move(name), NameSource::Description,
             in_host ? host_in(claim.name) : "");
}

// Sorted so that rivals are together, with switches before the hosts that might mimic them.
std::vector<Claim> collect_claims(const Topology& topology, const Register& names) {
  std::vector<Claim> claims;
  for (const Node& node : topology.nodes()) {
    const NodeName& current = names[node.guid];
    if (current.replaced_by || (!node.present && names.has_name(node.guid))) continue;
    // The usual case, and worth sparing the reading of the description.
    if (node.description == current.automatic) continue;
    std::string name = described_name(node);
    if (name.empty() || name == current.automatic) continue;
    std::string key = lower_case(name);
    claims.push_back({&node, std::move(name), std::move(key)});
  }
  std::ranges::sort(claims, {}, [](const Claim& claim) {
    return std::tuple(std::string_view(claim.key), !claim.node->is_switch(), claim.node->guid);
  });
  return claims;
}

// For each name, the one claim that no other machine disputes, if there is one.
std::vector<const Claim*> undisputed(std::span<const Claim> claims) {
  std::vector<const Claim*> winners;
  for (size_t first = 0, next = 0; first < claims.size(); first = next) {
    const Node& node = *claims[first].node;
    bool disputed = false;
    for (++next; next < claims.size() && claims[next].key == claims[first].key; ++next) {
      const Node& rival = *claims[next].node;
      disputed |= rival.is_switch() == node.is_switch() && !same_machine(node, rival);
    }
    if (!disputed) winners.push_back(&claims[first]);
  }
  return winners;
}

// Drops the claims to names that stay taken. Nodes that trade or shift their names all succeed.
void drop_blocked(std::vector<const Claim*>& claims, const Register& names) {
  std::unordered_set<Guid> moving;
  for (const Claim* claim : claims) moving.insert(claim->node->guid);
  std::unordered_map<Guid, Guid> waiting_for;  // by the holder of the name
  std::vector<Guid> blocked;
  for (const Claim* claim : claims) {
    const Guid node = claim->node->guid;
    const auto holder = names.holder(claim->name);
    if (holder) waiting_for[*holder] = node;
    if (names.is_mapped_to_another(claim->name, node) || (holder && !moving.contains(*holder))) {
      blocked.push_back(node);
    }
  }
  while (!blocked.empty()) {
    const Guid node = blocked.back();
    blocked.pop_back();
    if (moving.erase(node) && waiting_for.contains(node)) blocked.push_back(waiting_for[node]);
  }
  std::erase_if(claims, [&](const Claim* claim) { return !moving.contains(claim->node->guid); });
}

// A node with no name of its own may be "NAME (2)" beside another part of its machine, or for as
// long as the holder is gone. No description reads like that: parentheses are dropped from them.
void settle_refused(const Claim& claim, const Topology& topology, Register& names) {
  const Guid node = claim.node->guid;
  const auto holder_guid = names.holder(claim.name);
  if (holder_guid == node) return;
  const Node* holder = holder_guid ? topology.node(*holder_guid) : nullptr;
  const bool may_share = holder && holder->type == claim.node->type &&
                         (!holder->present || same_machine(*holder, *claim.node));
  const bool shares = names[node].automatic.starts_with(claim.name + " (");
  if (shares && !may_share) names.release(node);
  const bool nameless =
      !names.has_name(node) || names[node].automatic_source == NameSource::Cabling;
  if (may_share && nameless) {
    grant(claim, names.numbered_like(node, claim.name + " (", ")"), names);
  }
}

}  // namespace

void name_by_description(const Topology& topology, Register& names) {
  const std::vector<Claim> claims = collect_claims(topology, names);
  std::vector<const Claim*> granted = undisputed(claims);
  drop_blocked(granted, names);
  for (const Claim* claim : granted) names.release(claim->node->guid);
  for (const Claim* claim : granted) grant(*claim, claim->name, names);
  if (granted.size() == claims.size()) return;
  for (const Claim& claim : claims) settle_refused(claim, topology, names);
}

}  // namespace perfmgr::naming
