#include "perfmgr/health/flapping.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/units.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::health {
namespace {

constexpr Milliseconds kSettling = std::chrono::seconds(30);
// Power, firmware, network boot, the installer and the driver each retrain the link once or twice.
constexpr uint64_t kDropsInAReboot = 10;
// Some adapters keep their counters while their host restarts.
constexpr uint64_t kDropsInAWarmReboot = 5;
// A crowd on a switch is at least this many of its links, and at least a quarter of them.
constexpr size_t kLeastCrowd = 3;
// A crowd explains only so much: within a spell for a host, and in all for a switch, which has no
// reason to restart again and again.
constexpr uint64_t kDropsInACrowd = 20;

bool near_in_time(const Spell& a, const Spell& b, Milliseconds slack) {
  return a.start - slack <= b.end && b.start - slack <= a.end;
}

// The cable's spell that is still going on, or a new one.
Spell& current_spell(Hearing& hearing, const Cable& cable) {
  const Subject subject = cable.subject();
  const Milliseconds reboot_time = hearing.rules.settings().reboot_time;
  const Milliseconds kept =
      std::max(2 * reboot_time, longest_window(hearing.rules.of(Rule::Flapping, subject)));
  Memory& memory = hearing.notes.edit(subject.key);
  std::erase_if(memory.spells, [&](const Spell& spell) {
    return spell.end > hearing.now || hearing.now - spell.end >= kept;
  });
  if (memory.spells.empty() || hearing.now - memory.spells.back().start >= reboot_time) {
    memory.spells.push_back({.start = hearing.now});
  }
  memory.forget_spells_at = hearing.now + kept;
  memory.spells.back().end = hearing.now;
  return memory.spells.back();
}

void note_restart(Hearing& hearing, const Cable& cable) {
  const auto& spells = hearing.notes.read(cable.near.key()).spells;
  if (!spells.empty() && hearing.now - spells.back().end < hearing.rules.settings().reboot_time) {
    hearing.notes.edit(cable.near.key()).spells.back().restarted = true;
  }
}

bool dropped_near(const Hearing& hearing, const Cable& cable, const Spell& spell,
                  Milliseconds slack) {
  return std::ranges::any_of(hearing.notes.read(cable.near.key()).spells, [&](const Spell& other) {
    return other.drops() > 0 && near_in_time(spell, other, slack);
  });
}

// Whether many links of the same sort dropped on that switch: it restarted, or its rack did.
bool crowded_at(const Hearing& hearing, const Node& node, const Cable& cable, const Spell& spell) {
  const auto slack = cable.between_switches() ? kSettling : hearing.rules.settings().reboot_time;
  size_t alike = 0;
  size_t dropped = 0;
  for (const Port& port : node.ports) {
    const Cable other = *cable_at(hearing.topology, {node.guid, port.number});
    if (other.between_switches() != cable.between_switches()) continue;
    ++alike;
    dropped += dropped_near(hearing, other, spell, slack);
  }
  return dropped >= std::max(kLeastCrowd, alike / 4);
}

bool crowded(const Hearing& hearing, const Cable& cable, const Spell& spell) {
  uint64_t drops = 0;
  for (const Spell& each : hearing.notes.read(cable.near.key()).spells) {
    if (cable.between_switches() || &each == &spell) drops += each.drops();
  }
  if (drops > kDropsInACrowd * (1 + spell.lead / hearing.rules.settings().reboot_time))
    return false;
  return crowded_at(hearing, *cable.near.node, cable, spell) ||
         (cable.between_switches() && crowded_at(hearing, *cable.far->node, cable, spell));
}

// One that could be a reboot counts once at most, and only if nothing shows that it was.
uint64_t unexplained_host_drops(const Spell& spell, Milliseconds reboot_time) {
  // An adapter that is reset forgets its drops. One whose cable fails counts them all.
  const bool adapter_stayed_up = spell.far_drops >= spell.near_drops && !spell.restarted;
  const bool both_counted = adapter_stayed_up && spell.near_drops > 0;
  const uint64_t reboots = 1 + spell.lead / reboot_time;
  if (spell.drops() > reboots * (both_counted ? kDropsInAWarmReboot : kDropsInAReboot)) {
    return spell.drops();
  }
  const bool only_seen = adapter_stayed_up && spell.far_drops == 0 && spell.seen_drops > 0;
  return both_counted || only_seen ? 1 : 0;
}

// How many of the spell's drops nothing innocent explains.
uint64_t unexplained_drops(const Hearing& hearing, const Cable& cable, const Spell& spell) {
  const uint64_t drops = !cable.between_switches()
                             ? unexplained_host_drops(spell, hearing.rules.settings().reboot_time)
                         : spell.restarted ? 0
                                           : spell.drops();
  return drops > 0 && !crowded(hearing, cable, spell) ? drops : 0;
}

void judge_cable(Hearing& hearing, const Cable& cable) {
  const auto& spells = hearing.notes.read(cable.near.key()).spells;
  std::vector<Bucket> buckets;
  for (const Spell& spell : spells) {
    const auto duration = std::max(spell.end - spell.start + spell.lead, Milliseconds(1000));
    if (const uint64_t drops = unexplained_drops(hearing, cable, spell)) {
      buckets.push_back({spell.end, duration, drops});
    }
  }
  if (buckets.empty() || buckets.back().end != hearing.now) return;
  hearing.weigh(cable.subject(), Rule::Flapping, {}, buckets, 0, [&](const Bucket& stretch) {
    uint64_t drops = 0;
    for (const Spell& spell : spells) drops += spell.end >= stretch.start() ? spell.drops() : 0;
    return fmt::format("the link went down {} in {}", reports::count_of(drops, "time"),
                       format_duration(stretch.duration));
  });
}

// Only while the link is up: a host that stays off has not rebooted.
void sum_up_reboots(Hearing& hearing) {
  const Milliseconds reboot_time = hearing.rules.settings().reboot_time;
  for (const auto& [key, memory] : hearing.notes.all()) {
    for (size_t i = 0; i < memory.spells.size(); ++i) {
      const Spell& spell = memory.spells[i];
      if (spell.summed_up || hearing.now - spell.start < reboot_time) continue;
      hearing.notes.edit(key).spells[i].summed_up = true;
      const auto cable = cable_at(hearing.topology, key);
      if (!cable || !cable->far || cable->between_switches() || !cable->up() ||
          spell.drops() == 0 || !hearing.is_ours(key) ||
          unexplained_drops(hearing, *cable, spell)) {
        continue;
      }
      hearing.events.push_back({spell.start, EventKind::Rebooted, cable->far->key(), key,
                                fmt::format("its link went down {}, as in a reboot",
                                            reports::count_of(spell.drops(), "time"))});
    }
  }
}

using Dropped = std::map<PortKey, Cable>;

void note_counted_drops(Hearing& hearing, const Sample& sample, Dropped& dropped) {
  const uint64_t drops = sample.deltas[Counter::LinkDowned];
  const auto cable = drops ? cable_at(hearing.topology, sample.port) : std::nullopt;
  if (!cable) return;
  Spell& spell = current_spell(hearing, *cable);
  (cable->near.key() == sample.port ? spell.near_drops : spell.far_drops) += drops;
  // An adapter's sample spans all the time that its host was off.
  if (spell.start == hearing.now && cable->near.key() == sample.port) spell.lead = sample.duration;
  dropped.emplace(cable->near.key(), *cable);
}

void note_seen_change(Hearing& hearing, const Event& event, Dropped& dropped) {
  const bool down = event.kind == EventKind::LinkDown;
  const bool up = event.kind == EventKind::LinkUp || event.kind == EventKind::Recabled;
  if (!event.subject || (!down && !up)) return;
  const auto cable = cable_at(hearing.topology, *event.subject);
  if (!cable) return;
  current_spell(hearing, *cable).seen_drops += down;
  if (down) dropped.emplace(cable->near.key(), *cable);
}

void note_restarts(Hearing& hearing, const Event& event) {
  const Node* node = event.subject ? hearing.topology.node(event.subject->node) : nullptr;
  if (!node) return;
  const bool came_or_went =
      event.kind == EventKind::NodeGone || event.kind == EventKind::NodeAppeared;
  if (!came_or_went || !node->is_switch()) return;
  for (const Port& port : node->ports) {
    note_restart(hearing, *cable_at(hearing.topology, {node->guid, port.number}));
  }
}

}  // namespace

void judge_drops(Hearing& hearing, std::span<const Sample* const> eventful) {
  sum_up_reboots(hearing);
  Dropped dropped;
  for (const Sample* sample : eventful) note_counted_drops(hearing, *sample, dropped);
  for (const Event& event : hearing.record.events) note_seen_change(hearing, event, dropped);
  for (const Event& event : hearing.record.events) note_restarts(hearing, event);
  for (const Sample* sample : eventful) {
    if (sample->cleared.empty()) continue;
    if (const auto cable = cable_at(hearing.topology, sample->port)) note_restart(hearing, *cable);
  }
  for (const auto& [key, cable] : dropped) {
    if (hearing.at_gone_switch(cable.subject())) {
      note_restart(hearing, cable);
    } else if (hearing.is_ours(key)) {
      judge_cable(hearing, cable);
    }
  }
}

bool is_settling(const Hearing& hearing, const Cable& cable, Milliseconds duration) {
  const auto& spells = hearing.notes.read(cable.near.key()).spells;
  return !cable.up() || (!spells.empty() &&
                         abs(hearing.now - spells.back().end) < std::max(kSettling, duration / 2));
}

bool may_be_restarting(const Hearing& hearing, const Cable& cable) {
  const auto& spells = hearing.notes.read(cable.near.key()).spells;
  return !cable.between_switches() || hearing.at_gone_switch(cable.subject()) ||
         (!spells.empty() && (spells.back().restarted || crowded(hearing, cable, spells.back())));
}

}  // namespace perfmgr::health
