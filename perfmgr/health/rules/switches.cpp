#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "fabric/host.h"
#include "perfmgr/health/rules/rules.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::health {
namespace {

using reports::count_of;

// Discovery finds the parts of one failure over a few sweeps.
constexpr Milliseconds kTogether = std::chrono::minutes(1);
// Until the subnet manager has routed around a switch, packets for it are discarded anywhere.
constexpr Milliseconds kRerouting = std::chrono::minutes(2);

using LostSince = std::map<Guid, Time>;

// The nodes whose ports still lead back to this one, once for each cable.
std::vector<const Node*> neighbours(const Topology& topology, Guid guid) {
  std::vector<const Node*> found;
  for (const Port& port : topology.node(guid)->ports) {
    if (const auto far = far_end_of(topology, PortKey{guid, port.number}))
      found.push_back(far->node);
  }
  return found;
}

// Takes the first switch out of `lost_since`, with all that adjoin it and were lost at the same
// time.
std::vector<Guid> take_group(const Topology& topology, LostSince& lost_since) {
  std::vector<std::pair<Guid, Time>> queue{*lost_since.begin()};
  lost_since.erase(lost_since.begin());
  std::vector<Guid> group;
  for (size_t i = 0; i < queue.size(); ++i) {
    const auto [guid, since] = queue[i];
    group.push_back(guid);
    for (const Node* node : neighbours(topology, guid)) {
      const auto found = lost_since.find(node->guid);
      if (found == lost_since.end() || abs(found->second - since) > kTogether) continue;
      queue.emplace_back(*found);
      lost_since.erase(found);
    }
  }
  return group;
}

// Picks the switch that a group's incident is filed under. That is the one that has it already, or
// else the one with most cables to healthy nodes, since the switches behind it may only be cut off.
// A silenced switch is passed over, or it would hide another that has failed by itself.
Guid switch_to_blame(const Evaluation& evaluation, std::span<const Guid> group, Rule rule) {
  return std::ranges::max(group, {}, [&](Guid guid) {
    const auto good = std::ranges::count_if(neighbours(evaluation.topology, guid), [&](auto* node) {
      return node->present && !evaluation.lost_switches.contains(node->guid);
    });
    const bool unexpected = good > 0 && !evaluation.incidents.silenced_until(
                                            {.subject = PortKey{guid, 0}}, evaluation.now);
    return std::tuple(evaluation.incidents.find({guid, 0}, rule) != nullptr, unexpected, good,
                      guid);
  });
}

std::string evidence_for(const Topology& topology, std::span<const Guid> group, Guid blamed,
                         Rule rule) {
  if (rule == Rule::SwitchSilent) {
    return "is still linked, but answers no counter query, so its ports are not being watched";
  }
  size_t adapters = 0;
  for (const Guid guid : group) {
    adapters += std::ranges::count_if(neighbours(topology, guid), in_host, &Node::type);
  }
  return fmt::format(
      "cannot be reached, with {} down{}", count_of(neighbours(topology, blamed).size(), "link"),
      adapters ? fmt::format(" and {} cut off", count_of(adapters, "adapter port")) : "");
}

void judge_group(Evaluation& evaluation, std::span<const Guid> group, Rule rule) {
  const Guid blamed = switch_to_blame(evaluation, group, rule);
  const Subject subject{{blamed, 0}};
  const Time since = evaluation.memories.read(subject.key).states.at(rule);
  if (rule == Rule::SwitchGone && evaluation.now - since < kRerouting) evaluation.rerouting = true;
  const bool due = evaluation.now - since >= evaluation.rules.of(rule, subject).after ||
                   evaluation.incidents.find(subject.key, rule);
  if (!due || !evaluation.is_ours(subject.key)) return;
  Finding finding{.rule = rule,
                  .since = since,
                  .evidence = evidence_for(evaluation.topology, group, blamed, rule)};
  for (const Guid guid : group) {
    if (guid != blamed) finding.related.push_back({guid, 0});
  }
  evaluation.confirm_state(subject, std::move(finding));
}

LostSince note_lost(Evaluation& evaluation, std::span<const Guid> nodes, Rule rule) {
  LostSince lost_since;
  for (const Guid guid : nodes) {
    const Node* node = evaluation.topology.node(guid);
    if (!node || !node->is_switch() || node->present != (rule == Rule::SwitchSilent)) continue;
    // One whose links are all in Init is waiting for the subnet manager, which is judged for that.
    if (node->present && std::ranges::count(node->ports, PortState::Active, &Port::state) == 0) {
      continue;
    }
    const Time since = evaluation.memories.in_state({guid, 0}, rule, evaluation.now);
    if (evaluation.memories.read({guid, 0}).accepted_absence) continue;
    evaluation.lost_switches.insert(guid);
    lost_since[guid] = since;
  }
  return lost_since;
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

void judge_switches(Evaluation& evaluation, std::span<const Guid> gone) {
  std::array lost{std::pair(Rule::SwitchGone, note_lost(evaluation, gone, Rule::SwitchGone)),
                  std::pair(Rule::SwitchSilent,
                            note_lost(evaluation, evaluation.record.silent, Rule::SwitchSilent))};
  for (auto& [rule, lost_since] : lost) {
    while (!lost_since.empty())
      judge_group(evaluation, take_group(evaluation.topology, lost_since), rule);
  }
}

}  // namespace perfmgr::health
