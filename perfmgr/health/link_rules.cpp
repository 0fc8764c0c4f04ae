#include "perfmgr/health/link_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace perfmgr::health {
namespace {

// This many links of a switch with the same shortfall, from the start, were built that way: with
// older cables, or with adapters that claim 4xHDR and are sold as HDR100.
constexpr size_t kAlikeByDesign = 3;
constexpr size_t kLinksInAnOutage = 3;

bool slower(LinkRate a, LinkRate b) {
  return a.data_bytes_per_second() < b.data_bytes_per_second();
}

// Unknown where either end's choices are.
LinkRate best_rate(const Cable& cable) {
  return (cable.near.port->enabled & cable.far->port->enabled).best();
}

bool is_split(const Cable& cable) {
  return cable.near.port->rate.lanes == 2 && best_rate(cable).lanes == 2;
}

void remember_rate(const Cable& cable, const Port* before, Notebook& notes) {
  const Port& port = *cable.near.port;
  if (!before || (before->rate == port.rate && before->far_end == port.far_end)) return;
  Memory& memory = notes.edit(cable.near.key());
  if (before->far_end != port.far_end) {
    memory.former_rate = memory.accepted_rate = {};
    return;
  }
  if (slower(memory.former_rate, before->rate)) memory.former_rate = before->rate;
  const bool split = is_split(cable) && port.rate.speed >= memory.former_rate.speed;
  if (split || !slower(port.rate, memory.former_rate)) memory.former_rate = {};
  if (slower(memory.accepted_rate, port.rate)) memory.accepted_rate = {};
}

std::optional<Shortfall> shortfall_of(const Cable& cable, const Memory& memory) {
  const LinkRate rate = cable.near.port->rate;
  if (!rate.known() || cable.near.port->state != PortState::Active) return {};
  if (memory.accepted_rate.known() && !slower(rate, memory.accepted_rate)) return {};
  if (memory.former_rate.known()) return Shortfall{cable, memory.former_rate, true};
  const LinkRate best = best_rate(cable);
  if (slower(rate, best)) return Shortfall{cable, best};
  return {};
}

void drop_those_by_design(std::vector<Shortfall>& shortfalls) {
  const auto kind_at = [](const CableEnd& end) {
    return std::tuple(end.node->guid, end.port->rate.lanes, end.port->rate.speed);
  };
  // Nobody builds a link one lane wide.
  const auto may_be_meant = [](const Shortfall& shortfall) {
    return !shortfall.ran_faster && shortfall.cable.near.port->rate.lanes > 1;
  };
  std::map<std::tuple<Guid, uint8_t, Speed>, size_t> alike;
  for (const Shortfall& shortfall : shortfalls) {
    if (!may_be_meant(shortfall)) continue;
    ++alike[kind_at(shortfall.cable.near)];
    ++alike[kind_at(*shortfall.cable.far)];
  }
  std::erase_if(shortfalls, [&](const Shortfall& shortfall) {
    return may_be_meant(shortfall) &&
           std::max(alike[kind_at(shortfall.cable.near)], alike[kind_at(*shortfall.cable.far)]) >=
               kAlikeByDesign;
  });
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
std::unordered_set<PortKey> links_into_an_outage(const Hearing& hearing,
                                                 std::span<const Cable> down) {
  if (down.size() < kLinksInAnOutage) return {};
  std::unordered_set<Guid> unread;
  for (const Cable& cable : down) {
    for (const PortKey end : {cable.near.key(), cable.far->key()}) {
      if (hearing.ledger.find(end)) unread.insert(end.node);
    }
  }
  for (const Sample& sample : hearing.record.samples) unread.erase(sample.port.node);
  std::unordered_set<PortKey> links;
  for (const Cable& cable : down) {
    if (unread.contains(cable.near.node->guid) || unread.contains(cable.far->node->guid)) {
      links.insert(cable.near.key());
    }
  }
  if (links.size() < kLinksInAnOutage) links.clear();
  return links;
}

void judge_down(Hearing& hearing, const Cable& cable, std::string evidence,
                std::optional<Milliseconds> wait) {
  const Subject subject = cable.subject();
  if (!hearing.is_ours(subject.key) || hearing.notes.read(subject.key).accepted_absence) return;
  hearing.observe(subject, Rule::LinkDown, std::move(evidence), wait);
}

void judge_shortfall(Hearing& hearing, const Shortfall& shortfall) {
  const Subject subject = shortfall.cable.subject();
  const LinkRate rate = shortfall.cable.near.port->rate;
  Milliseconds wait = hearing.rules.of(Rule::Degraded, subject).after;
  // Boot firmware may bring a host's link up at a low speed, until the driver takes over.
  if (!shortfall.cable.between_switches() && rate.lanes >= shortfall.expected.lanes &&
      !hearing.notes.read(subject.key).spells.empty()) {
    wait = std::max(wait, hearing.rules.settings().reboot_time);
  }
  hearing.observe(subject, Rule::Degraded,
                  fmt::format("the link runs at {}, though {} {}", to_string(rate),
                              shortfall.ran_faster ? "it used to run at" : "both ends support",
                              to_string(shortfall.expected)),
                  wait);
}

// A slow link is not mended by going down for a reboot.
void hold_degraded_while_down(Hearing& hearing) {
  for (const auto& [key, incident] : hearing.cases.open()) {
    const Port* port = hearing.topology.port(key);
    if (!port || port->state == PortState::Active) continue;
    hearing.cases.amend(key, Rule::Degraded, [&](Finding& finding) {
      finding.quiet = hearing.rules.settings().clear_after;
    });
  }
}

}  // namespace

Survey survey_links(const Topology& before, const Topology& topology, const Names& names,
                    Notebook& notes) {
  Survey survey;
  for (const Node& node : topology.nodes()) {
    const Node* old = before.node(node.guid);
    for (const Port& port : node.ports) {
      const PortKey key{node.guid, port.number};
      const Cable cable = *cable_at(topology, key);
      if (!cable.far || cable.near.port != &port) continue;
      remember_rate(cable, old ? old->port(port.number) : nullptr, notes);
      if (cable.up()) {
        if (notes.read(key).accepted_absence) notes.edit(key).accepted_absence = false;
        if (auto found = shortfall_of(cable, notes.read(key))) survey.shortfalls.push_back(*found);
      } else if (cable.between_switches() && node.present && cable.far->node->present) {
        survey.down.push_back(cable);
      } else if (cable.between_switches() && is_left_out(cable, names)) {
        survey.left_out.push_back(cable);
      }
    }
  }
  drop_those_by_design(survey.shortfalls);
  return survey;
}

void judge_links(Hearing& hearing, const Survey& survey) {
  const auto outage = links_into_an_outage(hearing, survey.down);
  for (const Cable& cable : survey.down) {
    std::optional<Milliseconds> wait;
    if (outage.contains(cable.near.key())) {
      wait = std::max(hearing.rules.settings().reboot_time,
                      hearing.rules.of(Rule::LinkDown, cable.subject()).after);
    }
    // A link that a single look finds down is far more likely to be dead than to be in a bounce.
    if (hearing.from_cron) wait = Milliseconds();
    judge_down(hearing, cable, "the link is down", wait);
  }
  // Moving dozens of cables takes a while.
  for (const Cable& cable : survey.left_out) {
    judge_down(hearing, cable, "the link has not come up since its switch was replaced",
               hearing.rules.settings().reboot_time);
  }
  for (const Shortfall& shortfall : survey.shortfalls) {
    if (hearing.is_ours(shortfall.cable.near.key())) judge_shortfall(hearing, shortfall);
  }
  hold_degraded_while_down(hearing);
}

}  // namespace perfmgr::health
