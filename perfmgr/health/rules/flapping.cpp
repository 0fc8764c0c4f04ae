#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/units.h"
#include "perfmgr/health/rules/equipment.h"
#include "perfmgr/health/rules/rules.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::health {
namespace {

constexpr Milliseconds kSettling = std::chrono::seconds(30);
// Power, firmware, network boot, the installer and the driver each retrain the link once or twice.
constexpr uint64_t kDropsInAReboot = 10;
// Some adapters keep their counters while their host restarts.
constexpr uint64_t kDropsInAWarmReboot = 5;
// A mass drop takes in at least this many of a switch's links, and at least a quarter of them.
constexpr size_t kLinksInAMassDrop = 3;
// Mass drops excuse at most this many drops of one link. For a host's link the limit is for each
// burst. Between switches it is for all bursts, since a switch has no reason to keep restarting.
constexpr uint64_t kMostExcusedDrops = 20;

bool near_in_time(const DropBurst& a, const DropBurst& b, Milliseconds slack) {
  return a.start - slack <= b.end && b.start - slack <= a.end;
}

// The cable's burst that is still going on, or a new one.
DropBurst& current_burst(Evaluation& evaluation, const Cable& cable) {
  const Subject subject = Subject::of(cable);
  const Milliseconds reboot_time = evaluation.rules.settings().reboot_time;
  const Milliseconds kept =
      std::max(2 * reboot_time, longest_window(evaluation.rules.of(Rule::Flapping, subject)));
  Memory& memory = evaluation.memories.edit(subject.key);
  std::erase_if(memory.bursts, [&](const DropBurst& burst) {
    return burst.end > evaluation.now || evaluation.now - burst.end >= kept;
  });
  if (memory.bursts.empty() || evaluation.now - memory.bursts.back().start >= reboot_time) {
    memory.bursts.push_back({.start = evaluation.now});
  }
  memory.forget_bursts_at = evaluation.now + kept;
  memory.bursts.back().end = evaluation.now;
  return memory.bursts.back();
}

void note_restart(Evaluation& evaluation, const Cable& cable) {
  const auto& bursts = evaluation.memories.read(cable.near.key()).bursts;
  if (!bursts.empty() &&
      evaluation.now - bursts.back().end < evaluation.rules.settings().reboot_time) {
    evaluation.memories.edit(cable.near.key()).bursts.back().restarted = true;
  }
}

bool dropped_near(const Evaluation& evaluation, const Cable& cable, const DropBurst& burst,
                  Milliseconds slack) {
  return std::ranges::any_of(evaluation.memories.read(cable.near.key()).bursts,
                             [&](const DropBurst& other) {
                               return other.drops() > 0 && near_in_time(burst, other, slack);
                             });
}

// Whether many links of the same sort dropped on that switch: it restarted, or its rack did.
bool mass_drop_at(const Evaluation& evaluation, const Node& node, const Cable& cable,
                  const DropBurst& burst) {
  const auto slack = cable.between_switches() ? kSettling : evaluation.rules.settings().reboot_time;
  size_t alike = 0;
  size_t dropped = 0;
  for (const Port& port : node.ports) {
    const Cable other = *cable_at(evaluation.topology, {node.guid, port.number});
    if (other.between_switches() != cable.between_switches()) continue;
    ++alike;
    dropped += dropped_near(evaluation, other, burst, slack);
  }
  return dropped >= std::max(kLinksInAMassDrop, alike / 4);
}

bool in_mass_drop(const Evaluation& evaluation, const Cable& cable, const DropBurst& burst) {
  uint64_t drops = 0;
  for (const DropBurst& each : evaluation.memories.read(cable.near.key()).bursts) {
    if (cable.between_switches() || &each == &burst) drops += each.drops();
  }
  if (drops > kMostExcusedDrops * (1 + burst.lead / evaluation.rules.settings().reboot_time))
    return false;
  return mass_drop_at(evaluation, *cable.near.node, cable, burst) ||
         (cable.between_switches() && mass_drop_at(evaluation, *cable.far->node, cable, burst));
}

// A burst that is small enough to be a reboot counts as one drop if the adapter stayed up through
// it, and otherwise as none.
uint64_t unexplained_host_drops(const DropBurst& burst, Milliseconds reboot_time) {
  // An adapter that is reset forgets its drops. One whose cable fails counts them all.
  const bool adapter_stayed_up = burst.far_drops >= burst.near_drops && !burst.restarted;
  const bool both_counted = adapter_stayed_up && burst.near_drops > 0;
  const uint64_t reboots = 1 + burst.lead / reboot_time;
  if (burst.drops() > reboots * (both_counted ? kDropsInAWarmReboot : kDropsInAReboot)) {
    return burst.drops();
  }
  const bool only_seen = adapter_stayed_up && burst.far_drops == 0 && burst.seen_drops > 0;
  return both_counted || only_seen ? 1 : 0;
}

// How many of the burst's drops no reboot or restart explains.
uint64_t unexplained_drops(const Evaluation& evaluation, const Cable& cable,
                           const DropBurst& burst) {
  const uint64_t drops =
      !cable.between_switches()
          ? unexplained_host_drops(burst, evaluation.rules.settings().reboot_time)
      : burst.restarted ? 0
                        : burst.drops();
  return drops > 0 && !in_mass_drop(evaluation, cable, burst) ? drops : 0;
}

std::vector<Bucket> unexplained_buckets(const Evaluation& evaluation, const Cable& cable) {
  std::vector<Bucket> buckets;
  for (const DropBurst& burst : evaluation.memories.read(cable.near.key()).bursts) {
    const auto duration = std::max(burst.end - burst.start + burst.lead, Milliseconds(1000));
    if (const uint64_t drops = unexplained_drops(evaluation, cable, burst)) {
      buckets.push_back({burst.end, duration, drops});
    }
  }
  return buckets;
}

void judge_cable(Evaluation& evaluation, const Cable& cable) {
  const auto& bursts = evaluation.memories.read(cable.near.key()).bursts;
  const std::vector<Bucket> buckets = unexplained_buckets(evaluation, cable);
  if (buckets.empty() || buckets.back().end != evaluation.now) return;
  const Subject subject = Subject::of(cable);
  evaluation.check_thresholds(subject, Rule::Flapping, evaluation.rules.of(Rule::Flapping, subject),
                              {}, buckets, 0, [&](const Bucket& stretch) {
                                uint64_t drops = 0;
                                for (const DropBurst& burst : bursts)
                                  drops += burst.end >= stretch.start() ? burst.drops() : 0;
                                return fmt::format("the link went down {} in {}",
                                                   reports::count_of(drops, "time"),
                                                   format_duration(stretch.duration));
                              });
}

// Gives an event for each finished burst that was a reboot. A host that stays off has not rebooted.
void report_reboots(Evaluation& evaluation) {
  const Milliseconds reboot_time = evaluation.rules.settings().reboot_time;
  for (const auto& [key, memory] : evaluation.memories.all()) {
    for (size_t i = 0; i < memory.bursts.size(); ++i) {
      const DropBurst& burst = memory.bursts[i];
      if (burst.reported || evaluation.now - burst.start < reboot_time) continue;
      evaluation.memories.edit(key).bursts[i].reported = true;
      const auto cable = cable_at(evaluation.topology, key);
      if (!cable || !cable->far || cable->between_switches() || !cable->up() ||
          burst.drops() == 0 || !evaluation.is_ours(key) ||
          unexplained_drops(evaluation, *cable, burst)) {
        continue;
      }
      evaluation.events.push_back({burst.start, EventKind::Rebooted, cable->far->key(), key,
                                   fmt::format("its link went down {}, as in a reboot",
                                               reports::count_of(burst.drops(), "time"))});
    }
  }
}

using Dropped = std::map<PortKey, Cable>;

void note_counted_drops(Evaluation& evaluation, const Sample& sample, Dropped& dropped) {
  const uint64_t drops = sample.deltas[Counter::LinkDowned];
  const auto cable = drops ? cable_at(evaluation.topology, sample.port) : std::nullopt;
  if (!cable) return;
  DropBurst& burst = current_burst(evaluation, *cable);
  (cable->near.key() == sample.port ? burst.near_drops : burst.far_drops) += drops;
  // An adapter's sample spans all the time that its host was off.
  if (burst.start == evaluation.now && cable->near.key() == sample.port)
    burst.lead = sample.duration;
  // A port that was out of reach now shows the drop that was seen when it went.
  const auto& bursts = evaluation.memories.read(cable->near.key()).bursts;
  if (sample.gap && bursts.size() > 1 && bursts.end()[-2].seen_drops > 0 &&
      bursts.end()[-2].end + kSettling > evaluation.now - sample.duration) {
    burst.seen_drops = std::max<uint64_t>(burst.seen_drops, 1);
  }
  dropped.emplace(cable->near.key(), *cable);
}

void note_seen_change(Evaluation& evaluation, const Event& event, Dropped& dropped) {
  const bool down = event.kind == EventKind::LinkDown;
  const bool up = event.kind == EventKind::LinkUp || event.kind == EventKind::Recabled;
  if (!event.subject || (!down && !up)) return;
  const auto cable = cable_at(evaluation.topology, *event.subject);
  if (!cable) return;
  current_burst(evaluation, *cable).seen_drops += down;
  if (down) dropped.emplace(cable->near.key(), *cable);
}

void note_restarts(Evaluation& evaluation, const Event& event) {
  const Node* node = event.subject ? evaluation.topology.node(event.subject->node) : nullptr;
  if (!node) return;
  const bool came_or_went =
      event.kind == EventKind::NodeGone || event.kind == EventKind::NodeAppeared;
  if (!came_or_went || !node->is_switch()) return;
  for (const Port& port : node->ports) {
    note_restart(evaluation, *cable_at(evaluation.topology, {node->guid, port.number}));
  }
}

// Some adapters keep their counters while their host restarts. If all of its rails dropped, that is
// what happened, unless they go to one switch, and so may share a split cable.
void note_host_restart(Evaluation& evaluation, const Host& host, const DropBurst& burst) {
  std::vector<Cable> rails;
  std::set<Guid> switches;
  for (const CableEnd rail : host.rails) {
    const Cable cable = cable_at(evaluation.topology, rail);
    if (dropped_near(evaluation, cable, burst, evaluation.rules.settings().reboot_time)) {
      rails.push_back(cable);
      switches.insert(cable.near.node->guid);
    } else if (cable.up()) {
      return;
    }
  }
  if (switches.size() < 2) return;
  for (const Cable& cable : rails) note_restart(evaluation, cable);
}

// Whether a link that seems up is. If its far end has not answered, it may yet be found down.
bool is_surely_up(Evaluation& evaluation, const Cable& cable, const DropBurst& burst) {
  return !cable.far || !evaluation.ledger.find(cable.far->key()) ||
         evaluation.now - burst.end >= kSettling || evaluation.was_read(cable.far->key());
}

// Gives events for the drops that only LinkDownedCounter shows, which then count as seen.
void report_unseen_drops(Evaluation& evaluation) {
  for (const auto& [key, memory] : evaluation.memories.all()) {
    for (size_t i = 0; i < memory.bursts.size(); ++i) {
      const DropBurst& burst = memory.bursts[i];
      const uint64_t unseen = burst.drops() - burst.seen_drops;
      const auto cable = unseen ? cable_at(evaluation.topology, key) : std::nullopt;
      if (!cable || (cable->up() && !is_surely_up(evaluation, *cable, burst))) continue;
      evaluation.memories.edit(key).bursts[i].seen_drops += unseen;
      if (burst.reported || !evaluation.is_ours(key)) continue;
      const std::optional<PortKey> far = Subject::of(*cable).other;
      const Time time = std::min(burst.end, evaluation.record.stats.started);
      evaluation.events.push_back({time, EventKind::LinkDown, key, far,
                                   fmt::format("{} between two sweeps, by LinkDownedCounter",
                                               reports::count_of(unseen, "time"))});
      if (!cable->up()) continue;
      evaluation.events.push_back(
          {time, EventKind::LinkUp, key, far, to_string(cable->near.port->rate)});
    }
  }
}

// Withdraws a finding that stood on drops which have since been explained.
void reconsider(Evaluation& evaluation, const Cable& cable) {
  const Subject subject = Subject::of(cable);
  const RuleSettings& settings = evaluation.rules.of(Rule::Flapping, subject);
  const std::vector<Bucket> buckets = unexplained_buckets(evaluation, cable);
  evaluation.incidents.amend(subject.key, Rule::Flapping, [&](Finding& finding) {
    const auto& threshold =
        finding.severity == Severity::Critical ? settings.critical : settings.warning;
    if (buckets.empty() || (threshold && !breach(buckets, *threshold, 0))) finding.quiet = {};
  });
}

// A device's uptime shows which drops were its restart. It cannot show the opposite, since an
// adapter's firmware may run on while its host restarts.
void note_boot(Evaluation& evaluation, Guid device, Time booted) {
  const Node* node = evaluation.topology.node(device);
  if (!node || evaluation.now - booted > std::chrono::days(1)) return;
  constexpr Milliseconds kTimeToLink = std::chrono::minutes(5);
  for (const Port& port : node->ports) {
    const Cable cable = cable_at(evaluation.topology, CableEnd{node, &port});
    const auto& bursts = evaluation.memories.read(cable.near.key()).bursts;
    for (size_t i = 0; i < bursts.size(); ++i) {
      const DropBurst& burst = bursts[i];
      if (burst.restarted || booted < burst.start - burst.lead - kTimeToLink ||
          booted > burst.end + kTimeToLink) {
        continue;
      }
      evaluation.memories.edit(cable.near.key()).bursts[i].restarted = true;
      reconsider(evaluation, cable);
    }
  }
}

}  // namespace

void judge_drops(Evaluation& evaluation, std::span<const Sample* const> eventful,
                 const HostView& hosts) {
  Dropped dropped;
  for (const Sample* sample : eventful) note_counted_drops(evaluation, *sample, dropped);
  for (const Event& event : evaluation.record.events) note_seen_change(evaluation, event, dropped);
  for (const Event& event : evaluation.record.events) note_restarts(evaluation, event);
  for (const Sample* sample : eventful) {
    if (sample->cleared.empty()) continue;
    if (const auto cable = cable_at(evaluation.topology, sample->port))
      note_restart(evaluation, *cable);
  }
  for (const auto& [key, cable] : dropped) {
    const auto host = hosts.positions.find(cable.far.value_or(cable.near).node->guid);
    if (host == hosts.positions.end()) continue;
    note_host_restart(evaluation, hosts.with_rails[host->second],
                      evaluation.memories.read(key).bursts.back());
  }
  for (const SlowReading& reading : evaluation.record.slow_readings) {
    if (const auto booted = boot_time(reading))
      note_boot(evaluation, reading.subject.node, *booted);
  }
  report_unseen_drops(evaluation);
  report_reboots(evaluation);
  for (const auto& [key, cable] : dropped) {
    if (evaluation.at_gone_switch(Subject::of(cable))) {
      note_restart(evaluation, cable);
    } else if (evaluation.is_ours(key)) {
      judge_cable(evaluation, cable);
    }
  }
}

bool is_settling(const Evaluation& evaluation, const Cable& cable, Milliseconds duration) {
  const auto& bursts = evaluation.memories.read(cable.near.key()).bursts;
  return !cable.up() || (!bursts.empty() && abs(evaluation.now - bursts.back().end) <
                                                std::max(kSettling, duration / 2));
}

bool may_be_restarting(const Evaluation& evaluation, const Cable& cable) {
  const auto& bursts = evaluation.memories.read(cable.near.key()).bursts;
  return !cable.between_switches() || evaluation.at_gone_switch(Subject::of(cable)) ||
         (!bursts.empty() &&
          (bursts.back().restarted || in_mass_drop(evaluation, cable, bursts.back())));
}

}  // namespace perfmgr::health
