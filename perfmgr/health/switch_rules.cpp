#include "perfmgr/health/switch_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "perfmgr/reports/cell_text.h"

namespace perfmgr::health {
namespace {

using reports::count_of;

// Discovery finds the parts of one failure over a few sweeps.
constexpr Milliseconds kTogether = std::chrono::minutes(1);
// Until the subnet manager has routed around a switch, packets for it are discarded anywhere.
constexpr Milliseconds kRerouting = std::chrono::minutes(2);

using Onsets = std::map<Guid, Time>;

// The nodes whose ports still lead back to this one, once for each cable.
std::vector<const Node*> neighbours(const Topology& topology, Guid guid) {
  std::vector<const Node*> found;
  for (const Port& port : topology.node(guid)->ports) {
    const Cable cable = *cable_at(topology, {guid, port.number});
    if (cable.far)
      found.push_back(cable.near.node->guid == guid ? cable.far->node : cable.near.node);
  }
  return found;
}

// Takes the first switch out of `onsets`, with all that adjoin it and were lost at the same time.
std::vector<Guid> take_group(const Topology& topology, Onsets& onsets) {
  std::vector<std::pair<Guid, Time>> queue{*onsets.begin()};
  onsets.erase(onsets.begin());
  std::vector<Guid> group;
  for (size_t i = 0; i < queue.size(); ++i) {
    const auto [guid, since] = queue[i];
    group.push_back(guid);
    for (const Node* node : neighbours(topology, guid)) {
      const auto found = onsets.find(node->guid);
      if (found == onsets.end() || abs(found->second - since) > kTogether) continue;
      queue.emplace_back(*found);
      onsets.erase(found);
    }
  }
  return group;
}

// The one that has the incident already, or else the one that most good cables lead to: those
// behind it may be well. One that is silenced must not hide another that has failed by itself.
Guid leader_of(const Hearing& hearing, std::span<const Guid> group, Rule rule) {
  return std::ranges::max(group, {}, [&](Guid guid) {
    const auto good = std::ranges::count_if(neighbours(hearing.topology, guid), [&](auto* node) {
      return node->present && !hearing.lost_switches.contains(node->guid);
    });
    const bool unexpected =
        good > 0 && !hearing.cases.silenced_until({.subject = PortKey{guid, 0}}, hearing.now);
    return std::tuple(hearing.cases.find({guid, 0}, rule) != nullptr, unexpected, good, guid);
  });
}

std::string evidence_for(const Topology& topology, std::span<const Guid> group, Guid leader,
                         Rule rule) {
  if (rule == Rule::SwitchSilent) {
    return "is still linked, but answers no counter query, so its ports are not being watched";
  }
  size_t adapters = 0;
  for (const Guid guid : group) {
    adapters += std::ranges::count(neighbours(topology, guid), NodeType::Adapter, &Node::type);
  }
  return fmt::format(
      "cannot be reached, with {} down{}", count_of(neighbours(topology, leader).size(), "link"),
      adapters ? fmt::format(" and {} cut off", count_of(adapters, "adapter port")) : "");
}

void judge_group(Hearing& hearing, std::span<const Guid> group, Rule rule) {
  const Guid leader = leader_of(hearing, group, rule);
  const Subject subject{{leader, 0}};
  const Time since = hearing.notes.read(subject.key).state_since;
  if (rule == Rule::SwitchGone && hearing.now - since < kRerouting) hearing.rerouting = true;
  const bool due = hearing.now - since >= hearing.rules.of(rule, subject).after ||
                   hearing.cases.find(subject.key, rule);
  if (!due || !hearing.is_ours(subject.key)) return;
  Finding finding{.rule = rule,
                  .since = since,
                  .evidence = evidence_for(hearing.topology, group, leader, rule)};
  for (const Guid guid : group) {
    if (guid != leader) finding.related.push_back({guid, 0});
  }
  hearing.confirm_state(subject, std::move(finding));
}

Onsets note_lost(Hearing& hearing, std::span<const Guid> nodes, Rule rule) {
  Onsets onsets;
  for (const Guid guid : nodes) {
    const Node* node = hearing.topology.node(guid);
    if (!node || !node->is_switch() || node->present != (rule == Rule::SwitchSilent)) continue;
    const Time since = hearing.notes.in_state({guid, 0}, rule, hearing.now);
    if (hearing.notes.read({guid, 0}).accepted_absence) continue;
    hearing.lost_switches.insert(guid);
    onsets[guid] = since;
  }
  return onsets;
}

}  // namespace

std::vector<Guid> gone_switches(const Topology& topology, const Names& names) {
  std::vector<Guid> gone;
  for (const Node& node : topology.nodes()) {
    if (node.present || !node.is_switch()) continue;
    const auto name = names.find(node.guid);
    const bool replaced = (name != names.end() && name->second.replaced_by) ||
                          neighbours(topology, node.guid).size() * 2 < node.ports.size();
    if (!replaced) gone.push_back(node.guid);
  }
  return gone;
}

void judge_switches(Hearing& hearing, std::span<const Guid> gone) {
  std::array lost{
      std::pair(Rule::SwitchGone, note_lost(hearing, gone, Rule::SwitchGone)),
      std::pair(Rule::SwitchSilent, note_lost(hearing, hearing.record.silent, Rule::SwitchSilent))};
  for (auto& [rule, onsets] : lost) {
    while (!onsets.empty()) judge_group(hearing, take_group(hearing.topology, onsets), rule);
  }
}

}  // namespace perfmgr::health
