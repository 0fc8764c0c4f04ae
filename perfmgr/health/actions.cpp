#include "perfmgr/health/actions.h"

#include <algorithm>
#include <set>

#include "perfmgr/health/stored_books.h"
#include "storage/tables/names_table.h"

namespace perfmgr::health {
namespace {

void save_books(storage::Database& database, Casebook& cases, Notebook& notes) {
  Changes changes;
  changes.take(cases, notes);
  save(database, changes);
}

Casebook show_silences(storage::Database& database, Time now) {
  Casebook cases = load_casebook(database);
  Notebook untouched({});
  cases.extend_silences(storage::read_names(database));
  cases.mark_silenced(now);
  save_books(database, cases, untouched);
  restamp(database, storage::read_health_state(database));
  return cases;
}

// The subjects among the targets that the rules have anything on.
std::set<PortKey> subjects_in(const Targets& targets, const Topology& topology,
                              const Casebook& cases, const Notebook& notes) {
  std::set<PortKey> keys;
  for (const auto& [key, incident] : cases.open()) {
    if (!targets.covers(Subject::of(incident))) continue;
    keys.insert(key);
    if (incident.scope() != SubjectKind::Switch) continue;
    for (const Finding& finding : incident.findings) {
      keys.insert(finding.related.begin(), finding.related.end());
    }
  }
  for (const auto& [key, memory] : notes.all()) {
    const auto cable = cable_at(topology, key);
    if (targets.covers(cable ? cable->subject() : Subject{key})) keys.insert(key);
  }
  return keys;
}

// Returns whether there was a state that had not been accepted before.
bool accept_state(Memory& memory, const Port* port, bool degraded) {
  const Memory before = memory;
  if (port && (memory.state == Rule::Degraded || degraded)) {
    memory.accepted_rate = port->rate;
    memory.former_rate = {};
  }
  if (memory.state && memory.state != Rule::Degraded) memory.accepted_absence = true;
  return memory != before;
}

}  // namespace

std::vector<PortKey> with_far_ends(const Topology& topology, std::span<const PortKey> targets) {
  std::vector<PortKey> all(targets.begin(), targets.end());
  const Targets chosen(targets);
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) {
      if (!chosen.covers(PortKey{node.guid, port.number})) continue;
      const bool cabled = cable_at(topology, {node.guid, port.number})->far.has_value();
      if (cabled && !chosen.covers(*port.far_end)) all.push_back(*port.far_end);
    }
  }
  return all;
}

std::vector<Incident> start_silence(storage::Database& database, Silence& silence) {
  storage::Transaction transaction(database, storage::Access::Write);
  silence.id = storage::add_silence(database, silence);
  const Casebook cases = show_silences(database, silence.period.since);
  transaction.commit();

  const Targets targets(silence.targets);
  std::vector<Incident> covered;
  for (const auto& [key, incident] : cases.open()) {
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
  Casebook cases = load_casebook(database);
  Notebook notes = load_notebook(database);
  Accepted accepted;
  for (const PortKey key : subjects_in(Targets(targets), topology, cases, notes)) {
    Memory& memory = notes.edit(key);
    memory.forget_errors();
    const bool changed = accept_state(memory, topology.port(key), cases.find(key, Rule::Degraded));
    if (const auto open = cases.open().find(key); open != cases.open().end()) {
      accepted.closed.push_back(open->second);
      cases.close(key, now, "accepted");
    } else {
      accepted.pending += changed;
    }
  }
  save_books(database, cases, notes);
  transaction.commit();
  return accepted;
}

}  // namespace perfmgr::health
