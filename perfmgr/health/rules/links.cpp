#include <fmt/core.h>

#include <algorithm>

#include "perfmgr/health/rules/rules.h"

namespace perfmgr::health {
namespace {

constexpr size_t kLinksInAnOutage = 3;

void remember_rate(const Cable& cable, const Topology& before, Memories& memories) {
  const PortKey key = cable.near.key();
  const Port* old = before.port(key);
  if (!old) return;
  RateHistory rates = memories.read(key).rates;
  rates.update(*old, cable);
  if (rates != memories.read(key).rates) memories.edit(key).rates = rates;
}

bool is_left_out(const Cable& cable, const Names& names) {
  if (cable.near.node->present == cable.far->node->present) return false;
  const auto gone =
      names.find((cable.near.node->present ? cable.far->node : cable.near.node)->guid);
  return gone != names.end() && gone->second.replaced_by;
}

// Switches that lose power together stop answering at once, but count as gone only when every link
// to them has been found down, which takes minutes if they are many. These are the links that lead
// to such switches. A few prove nothing, since one dead cable can leave a switch without a route.
std::unordered_set<PortKey> links_into_an_outage(const Evaluation& evaluation,
                                                 std::span<const Cable> down) {
  if (down.size() < kLinksInAnOutage) return {};
  std::unordered_set<Guid> unread;
  for (const Cable& cable : down) {
    for (const PortKey end : {cable.near.key(), cable.far->key()}) {
      if (evaluation.ledger.find(end)) unread.insert(end.node);
    }
  }
  for (const Sample& sample : evaluation.record.samples) unread.erase(sample.port.node);
  std::unordered_set<PortKey> links;
  for (const Cable& cable : down) {
    if (unread.contains(cable.near.node->guid) || unread.contains(cable.far->node->guid)) {
      links.insert(cable.near.key());
    }
  }
  if (links.size() < kLinksInAnOutage) links.clear();
  return links;
}

void judge_down(Evaluation& evaluation, const Cable& cable, std::string evidence,
                std::optional<Milliseconds> wait) {
  const Subject subject = Subject::of(cable);
  if (!evaluation.is_ours(subject.key) || evaluation.memories.read(subject.key).accepted_absence)
    return;
  evaluation.observe(subject, Rule::LinkDown, std::move(evidence), wait);
}

void judge_shortfall(Evaluation& evaluation, const Shortfall& shortfall) {
  const Subject subject = Subject::of(shortfall.cable);
  const LinkRate rate = shortfall.cable.near.port->rate;
  Milliseconds wait = evaluation.rules.of(Rule::Degraded, subject).after;
  // Boot firmware may bring a host's link up at a low speed, until the driver takes over.
  if (!shortfall.cable.between_switches() && rate.lanes >= shortfall.expected.lanes &&
      !evaluation.memories.read(subject.key).bursts.empty()) {
    wait = std::max(wait, evaluation.rules.settings().reboot_time);
  }
  evaluation.observe(subject, Rule::Degraded,
                     fmt::format("the link runs at {}, though {} {}", to_string(rate),
                                 shortfall.ran_faster ? "it used to run at" : "both ends support",
                                 to_string(shortfall.expected)),
                     wait);
}

// A slow link keeps its incident while it is down, since a reboot does not mend it.
void hold_degraded_while_down(Evaluation& evaluation) {
  for (const auto& [key, incident] : evaluation.incidents.open()) {
    const Port* port = evaluation.topology.port(key);
    if (!port || port->state == PortState::Active) continue;
    evaluation.incidents.amend(key, Rule::Degraded, [&](Finding& finding) {
      finding.quiet = evaluation.rules.settings().clear_after;
    });
  }
}

}  // namespace

LinkFaults find_link_faults(const Topology& before, const Topology& topology, const Names& names,
                            Memories& memories) {
  LinkFaults faults;
  for (const Cable& cable : cables(topology)) {
    const PortKey key = cable.near.key();
    remember_rate(cable, before, memories);
    if (cable.up()) {
      if (cable.near.port->state != PortState::Active && cable.far->port->up()) {
        faults.in_init.push_back(cable);
      }
      if (memories.read(key).accepted_absence) memories.edit(key).accepted_absence = false;
    } else if (cable.between_switches() && cable.near.node->present && cable.far->node->present) {
      faults.down.push_back(cable);
    } else if (cable.between_switches() && is_left_out(cable, names)) {
      faults.left_out.push_back(cable);
    }
  }
  faults.shortfalls = shortfalls(topology, [&](PortKey key) { return memories.read(key).rates; });
  std::erase_if(faults.shortfalls, [](const Shortfall& shortfall) {
    return shortfall.cable.near.port->state != PortState::Active;
  });
  return faults;
}

void judge_links(Evaluation& evaluation, const LinkFaults& faults) {
  const auto outage = links_into_an_outage(evaluation, faults.down);
  for (const Cable& cable : faults.down) {
    std::optional<Milliseconds> wait;
    if (outage.contains(cable.near.key())) {
      wait = std::max(evaluation.rules.settings().reboot_time,
                      evaluation.rules.of(Rule::LinkDown, Subject::of(cable)).after);
    }
    // A link that a single look finds down is far more likely to be dead than to be in a bounce.
    if (evaluation.from_cron) wait = Milliseconds();
    judge_down(evaluation, cable, "the link is down", wait);
  }
  // Moving dozens of cables takes a while.
  for (const Cable& cable : faults.left_out) {
    judge_down(evaluation, cable, "the link has not come up since its switch was replaced",
               evaluation.rules.settings().reboot_time);
  }
  for (const Shortfall& shortfall : faults.shortfalls) {
    if (evaluation.is_ours(shortfall.cable.near.key())) judge_shortfall(evaluation, shortfall);
  }
  hold_degraded_while_down(evaluation);
}

}  // namespace perfmgr::health
