#include "naming/described_names.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "fabric/host.h"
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

void grant(const Claim& claim, std::string name, UniqueNames& names) {
  names.give(claim.node->guid, std::move(name), NameSource::Description,
             in_host(claim.node->type) ? host_in(claim.name) : "");
}

std::unordered_set<std::string_view> boxes_with_several_chips(const Topology& topology) {
  std::unordered_set<std::string_view> boxes;
  for (const Node& node : topology.nodes()) {
    if (node.is_switch() && !node.description.ends_with("/U1")) {
      boxes.insert(box_in(node.description));
    }
  }
  boxes.erase("");
  return boxes;
}

// A stored name stays for as long as the description does, even where it would now be read better.
bool keeps_name(const Node& node, const NodeName& name, const Topology& earlier) {
  if (node.description == name.automatic) return true;  // the usual case, and quick to see
  if (name.automatic.empty()) return false;
  if (!node.present || is_name_from_description(node, name.automatic)) return true;
  const Node* before = earlier.node(node.guid);
  return before && before->description == node.description && has_embedded_label(node);
}

// Sorted so that claims to one name are together, with switches before hosts that might mimic them.
std::vector<Claim> collect_claims(const Topology& topology, const Topology& earlier,
                                  const UniqueNames& names) {
  const auto boxes = boxes_with_several_chips(topology);
  std::vector<Claim> claims;
  for (const Node& node : topology.nodes()) {
    const NodeName& current = names[node.guid];
    if (current.replaced_by || keeps_name(node, current, earlier)) continue;
    std::string name =
        boxes.contains(box_in(node.description)) ? described_chip_name(node) : described_name(node);
    if (name.empty()) continue;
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
void drop_blocked(std::vector<const Claim*>& claims, const UniqueNames& names) {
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
void settle_refused(const Claim& claim, const Topology& topology, UniqueNames& names) {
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

void name_by_description(const Topology& topology, const Topology& earlier, UniqueNames& names) {
  const std::vector<Claim> claims = collect_claims(topology, earlier, names);
  std::vector<const Claim*> granted = undisputed(claims);
  drop_blocked(granted, names);
  for (const Claim* claim : granted) names.release(claim->node->guid);
  for (const Claim* claim : granted) grant(*claim, claim->name, names);
  if (granted.size() == claims.size()) return;
  for (const Claim& claim : claims) settle_refused(claim, topology, names);
}

}  // namespace perfmgr::naming
