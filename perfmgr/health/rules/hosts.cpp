#include <fmt/core.h>

#include <algorithm>

#include "perfmgr/health/rules/rules.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::health {
namespace {

// While a host or a switch starts, its links come up, and bounce, within this time of each other.
constexpr Milliseconds kStarting = std::chrono::minutes(3);
// Once most of a host's rails are back its driver has loaded, and the rest follow within this time.
constexpr Milliseconds kLastRails = std::chrono::minutes(5);
// More silent devices than this have a common cause, and share one incident.
constexpr size_t kMostSilentApart = 32;
constexpr size_t kSilentNamed = 4;
// The sweep puts off asking a device that has not answered, so it has had three tries by then.
constexpr int kSilentSweeps = 3;

// When the link last went up or down; long ago if that is forgotten.
Time last_change(const Evaluation& evaluation, const Cable& cable) {
  const auto& bursts = evaluation.memories.read(cable.near.key()).bursts;
  return bursts.empty() ? Time() : bursts.back().end;
}

bool changed_within(const Evaluation& evaluation, const Cable& cable, Milliseconds time) {
  return abs(evaluation.now - last_change(evaluation, cable)) < time;
}

// Whether the link shows that the devices at its ends have been running since before `since`.
bool is_steady(const Evaluation& evaluation, CableEnd end, Time since) {
  const Cable cable = cable_at(evaluation.topology, end);
  return cable.up() && last_change(evaluation, cable) < since &&
         !changed_within(evaluation, cable, kStarting);
}

bool is_starting(const Evaluation& evaluation, const Node& node) {
  return node.is_switch() && node.present &&
         std::ranges::none_of(node.ports, [&](const Port& port) {
           return is_steady(evaluation, {&node, &port}, evaluation.now);
         });
}

// A rail that is dead keeps its incident while its host restarts.
void hold_while_restarting(Evaluation& evaluation, const Host& host) {
  const auto cable = [&](CableEnd rail) { return cable_at(evaluation.topology, rail); };
  const auto just_changed = [&](CableEnd rail) {
    return changed_within(evaluation, cable(rail), evaluation.rules.settings().reboot_time);
  };
  if (std::ranges::none_of(host.rails, just_changed)) return;
  for (const CableEnd rail : host.rails) {
    evaluation.incidents.amend(cable(rail).near.key(), Rule::RailDown,
                               [&](Finding& finding) { finding.confirmed = evaluation.now; });
  }
}

// The host's rails that are surely up. One that is excluded, or another shard's, may have been down
// since the last scan.
std::vector<CableEnd> rails_seen_up(Evaluation& evaluation, const Host& host) {
  std::vector<CableEnd> rails = host.rails;
  std::erase_if(rails, [&](CableEnd rail) {
    const Cable cable = cable_at(evaluation.topology, rail);
    return !cable.up() || !(evaluation.from_cron || evaluation.was_read(rail.key()) ||
                            evaluation.was_read(cable.near.key()));
  });
  return rails;
}

// How long after `since` a rail that is down counts as dead. `latest` is when the last of its
// host's rails went down.
Milliseconds wait_for_rail(Evaluation& evaluation, const Host& host, const Cable& cable, Time since,
                           Time latest) {
  // A link that is down is checked between sweeps, so what is known of it is one interval old.
  const Milliseconds age = evaluation.from_cron ? Milliseconds() : evaluation.interval;
  const Milliseconds after =
      std::max(evaluation.rules.of(Rule::RailDown, Subject::of(cable)).after, age + age / 2);
  // Sweeps that are far apart may each find it down in another reboot.
  const Time dropped = std::max(since, last_change(evaluation, cable));
  const Milliseconds wait =
      dropped - since + std::max(after, evaluation.rules.settings().reboot_time + age);
  if (is_starting(evaluation, *cable.near.node)) return wait;
  const std::vector<CableEnd> running = rails_seen_up(evaluation, host);
  const auto steady = [&](CableEnd rail) { return is_steady(evaluation, rail, since); };
  if (std::ranges::any_of(running, steady)) {
    // A host that shuts down loses its rails one by one, so the wait is from the last of them.
    return evaluation.from_cron ? Milliseconds() : std::min(wait, latest - since + after);
  }
  // Firmware and installers bring up only the rail that they boot from.
  if (running.empty() || 2 * host.rails_up() <= host.rails.size()) return wait;
  for (const CableEnd rail : host.rails) {
    latest = std::max(latest, last_change(evaluation, cable_at(evaluation.topology, rail)));
  }
  return std::min(wait, latest - since + std::max(after, kLastRails));
}

void judge_rails(Evaluation& evaluation, const Host& host, std::span<const Guid> gone_switches) {
  const size_t up = host.rails_up();
  if (up == 0) return hold_while_restarting(evaluation, host);

  std::vector<std::pair<Cable, Time>> down;
  Time latest;
  for (const CableEnd rail : host.rails) {
    const Cable cable = cable_at(evaluation.topology, rail);
    const PortKey key = cable.near.key();
    if (cable.up() || evaluation.memories.read(key).accepted_absence ||
        std::ranges::count(gone_switches, key.node)) {
      continue;
    }
    down.emplace_back(cable, evaluation.memories.in_state(key, Rule::RailDown, evaluation.now));
    latest = std::max(latest, down.back().second);
  }
  for (const auto& entry : down) {
    const Subject subject = Subject::of(entry.first);
    if (!evaluation.is_ours(subject.key)) continue;
    const Milliseconds wait =
        evaluation.incidents.find(subject.key, Rule::RailDown)
            ? Milliseconds()
            : wait_for_rail(evaluation, host, entry.first, entry.second, latest);
    evaluation.observe(subject, Rule::RailDown,
                       fmt::format("the link is down, though its host is running on {} of {}", up,
                                   reports::count_of(host.rails.size(), "rail")),
                       wait);
  }
}

// A device that has a link and does not answer.
struct Silent {
  Cable cable;
  Rule rule;
  Milliseconds wait;
};

// Queries are lost on their way through a switch that has hung, or until routes avoid a dead one.
bool may_be_cut_off(const Evaluation& evaluation) {
  return evaluation.rerouting || std::ranges::any_of(evaluation.lost_switches, [&](Guid guid) {
           const auto& states = evaluation.memories.read({guid, 0}).states;
           const auto silent = states.find(Rule::SwitchSilent);
           return silent != states.end() &&
                  evaluation.now - silent->second < evaluation.rules.settings().clear_after;
         });
}

// Many adapters leave counter queries to their driver, which a host that boots has not loaded.
// Another of its rails that has stayed up, and answers, shows that it is not booting.
bool may_be_booting(Evaluation& evaluation, const HostView& view, const Cable& cable,
                    Guid adapter) {
  const Milliseconds reboot_time = evaluation.rules.settings().reboot_time;
  if (!changed_within(evaluation, cable, reboot_time)) return false;
  const auto host = view.positions.find(adapter);
  return host == view.positions.end() ||
         std::ranges::none_of(view.with_rails[host->second].rails, [&](CableEnd rail) {
           return is_steady(evaluation, rail, evaluation.now - reboot_time) &&
                  evaluation.was_read(rail.key());
         });
}

void find_silent_adapters(Evaluation& evaluation, const HostView& view,
                          std::vector<Silent>& found) {
  const bool all_in_doubt = may_be_cut_off(evaluation);
  const std::vector<Guid>& silent = evaluation.record.silent;
  for (const Guid guid : std::set(silent.begin(), silent.end())) {
    const Node* node = evaluation.topology.node(guid);
    if (!node || !in_host(node->type)) continue;
    const bool in_doubt =
        all_in_doubt || (evaluation.cut_off && evaluation.cut_off->contains(guid));
    for (const Port& port : node->ports) {
      if (port.state != PortState::Active) continue;
      if (node->ports.size() > 1 && evaluation.was_read({guid, port.number})) continue;
      const Cable cable = cable_at(evaluation.topology, CableEnd{node, &port});
      const Subject subject = Subject::of(cable);
      if ((in_doubt || evaluation.at_lost_switch(subject)) &&
          !evaluation.incidents.find(subject.key, Rule::AdapterSilent)) {
        continue;
      }
      Milliseconds wait = std::max(evaluation.rules.of(Rule::AdapterSilent, subject).after,
                                   kSilentSweeps * evaluation.interval);
      if (evaluation.from_cron) wait = {};
      if (may_be_booting(evaluation, view, cable, guid)) {
        wait = std::max(wait, evaluation.rules.settings().reboot_time);
      }
      found.push_back({cable, Rule::AdapterSilent, wait});
    }
  }
}

void find_silent_neighbours(Evaluation& evaluation, std::span<const Cable> unanswered,
                            std::vector<Silent>& found) {
  for (const Cable& cable : unanswered) {
    const Subject subject = Subject::of(cable);
    if (!evaluation.is_ours(subject.key) || evaluation.at_lost_switch(subject)) continue;
    Milliseconds wait = evaluation.rules.of(Rule::NeighbourSilent, subject).after;
    if (evaluation.from_cron) wait = {};
    if (changed_within(evaluation, cable, kStarting)) wait = std::max(wait, kStarting);
    found.push_back({cable, Rule::NeighbourSilent, wait});
  }
}

void judge_silent(Evaluation& evaluation, std::span<const Silent> all) {
  std::vector<PortKey> together;
  for (const Silent& silent : all) {
    const Subject subject = Subject::of(silent.cable);
    if (!evaluation.rules.of(silent.rule, subject).severity) continue;
    if (all.size() <= kMostSilentApart || evaluation.incidents.find(subject.key, silent.rule)) {
      evaluation.observe(subject, silent.rule,
                         silent.rule == Rule::AdapterSilent
                             ? "the link is up, but the adapter answers no counter query"
                             : "the link is up, but the neighbour does not say what it is",
                         silent.wait);
    } else if (const Time since =
                   evaluation.memories.in_state(subject.key, silent.rule, evaluation.now);
               evaluation.now - since >= silent.wait) {
      together.push_back(subject.other.value_or(subject.key));
    }
  }
  if (together.empty()) return;
  const Subject fabric = Subject::of(Rule::ManySilent);
  evaluation.observe(fabric, Rule::ManySilent,
                     fmt::format("the devices on {} that are up do not answer",
                                 reports::count_of(together.size(), "link")));
  together.resize(std::min(together.size(), kSilentNamed));
  evaluation.incidents.amend(fabric.key, Rule::ManySilent,
                             [&](Finding& finding) { finding.related = together; });
}

}  // namespace

HostView view_hosts(const Topology& topology, const Names& names) {
  HostView view{.with_rails = hosts(topology, names)};
  std::erase_if(view.with_rails, [](const Host& host) { return host.rails.size() < 2; });
  for (size_t i = 0; i < view.with_rails.size(); ++i) {
    const Host& host = view.with_rails[i];
    for (const Node* adapter : host.adapters) view.positions[adapter->guid] = i;
    if (host.rails_up() < host.rails.size()) view.incomplete.push_back(i);
  }
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) {
      if (!node.is_switch() || !port.up()) continue;
      const auto far = far_end_of(topology, CableEnd{&node, &port});
      if (!far || !far->port->up()) {
        view.unanswered.push_back(cable_at(topology, CableEnd{&node, &port}));
      }
    }
  }
  return view;
}

void judge_hosts(Evaluation& evaluation, const HostView& view,
                 std::span<const Guid> gone_switches) {
  for (const size_t i : view.incomplete) judge_rails(evaluation, view.with_rails[i], gone_switches);
  std::vector<Silent> silent;
  find_silent_adapters(evaluation, view, silent);
  find_silent_neighbours(evaluation, view.unanswered, silent);
  judge_silent(evaluation, silent);
}

}  // namespace perfmgr::health
