#include "perfmgr/health/store/actions.h"

#include <algorithm>
#include <set>

#include "perfmgr/health/store/tables.h"
#include "storage/tables/names_table.h"

namespace perfmgr::health {
namespace {

void save_changes(storage::Database& database, OpenIncidents& incidents, Memories& memories) {
  Changes changes;
  changes.take(incidents, memories);
  save(database, changes);
}

OpenIncidents show_silences(storage::Database& database, Time now) {
  OpenIncidents incidents = load_incidents(database);
  Memories untouched({});
  incidents.extend_silences(storage::read_names(database));
  incidents.mark_silenced(now);
  save_changes(database, incidents, untouched);
  restamp(database, storage::read_health_state(database));
  return incidents;
}

// The subjects among the targets that have an incident or a memory.
std::set<PortKey> subjects_in(const Targets& targets, const Topology& topology,
                              const OpenIncidents& incidents, const Memories& memories) {
  std::set<PortKey> keys;
  for (const auto& [key, incident] : incidents.open()) {
    if (!targets.covers(Subject::of(incident))) continue;
    keys.insert(key);
    if (incident.scope() != SubjectKind::Switch) continue;
    for (const Finding& finding : incident.findings) {
      keys.insert(finding.related.begin(), finding.related.end());
    }
  }
  for (const auto& [key, memory] : memories.all()) {
    const auto cable = cable_at(topology, key);
    if (targets.covers(cable ? Subject::of(*cable) : Subject{key})) keys.insert(key);
  }
  return keys;
}

// Returns whether there was a state that had not been accepted before.
bool accept_state(Memory& memory, const Port* port, bool degraded) {
  const Memory before = memory;
  if (port && (memory.states.contains(Rule::Degraded) || degraded)) {
    memory.rates = {.accepted = port->rate};
  }
  if (memory.absent()) memory.accepted_absence = true;
  return memory != before;
}

}  // namespace

std::vector<PortKey> with_far_ends(const Topology& topology, std::span<const PortKey> targets) {
  std::vector<PortKey> all(targets.begin(), targets.end());
  const Targets chosen(targets);
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) {
      if (!chosen.covers(PortKey{node.guid, port.number})) continue;
      const auto far = far_end_of(topology, CableEnd{&node, &port});
      if (far && !chosen.covers(far->key())) all.push_back(far->key());
    }
  }
  return all;
}

std::vector<Incident> start_silence(storage::Database& database, Silence& silence, Time now) {
  storage::Transaction transaction(database, storage::Access::Write);
  silence.id = storage::add_silence(database, silence, now);
  const OpenIncidents incidents = show_silences(database, now);
  transaction.commit();

  const Targets targets(silence.targets);
  std::vector<Incident> covered;
  for (const auto& [key, incident] : incidents.open()) {
    if (silence.incident == incident.id || targets.covers(Subject::of(incident))) {
      covered.push_back(incident);
    }
  }
  std::ranges::sort(covered, {}, &Incident::id);
  return covered;
}

void end_silences(storage::Database& database, std::span<const Silence> silences, Time now) {
  storage::Transaction transaction(database, storage::Access::Write);
  for (const Silence& silence : silences) storage::remove_silence(database, silence.id);
  show_silences(database, now);
  transaction.commit();
}

Accepted accept(storage::Database& database, const Topology& topology,
                std::span<const PortKey> targets, Time now) {
  storage::Transaction transaction(database, storage::Access::Write);
  OpenIncidents incidents = load_incidents(database);
  Memories memories = load_memories(database);
  Accepted accepted;
  for (const PortKey key : subjects_in(Targets(targets), topology, incidents, memories)) {
    Memory& memory = memories.edit(key);
    memory.forget_errors();
    const bool changed =
        accept_state(memory, topology.port(key), incidents.find(key, Rule::Degraded));
    if (const auto open = incidents.open().find(key); open != incidents.open().end()) {
      accepted.closed.push_back(open->second);
      incidents.close(key, now, "accepted");
    } else {
      accepted.pending += changed;
    }
  }
  save_changes(database, incidents, memories);
  transaction.commit();
  return accepted;
}

}  // namespace perfmgr::health
