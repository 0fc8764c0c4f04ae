#include "tests/health/bench.h"

#include <algorithm>

#include "discovery/merge.h"
#include "fabric/ceiling.h"
#include "naming/namer.h"
#include "perfmgr/health/store/actions.h"
#include "perfmgr/recorder/recorder.h"
#include "perfmgr/sim/topologies.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/health_outbox.h"
#include "tests/support/catch.h"

namespace perfmgr::health {

Settings settings_from(const std::string& yaml) {
  return read_settings(config::Section::parse("health: " + yaml, "test.yaml"));
}

Bench::Bench(const std::string& yaml, RunInfo run)
    : fabric(sim::fat_tree(8, 2)), settings_(settings_from(yaml)), run_(run) {
  // The machine's own disk is no part of these tests.
  if (settings_.warn_free == Settings().warn_free) settings_.warn_free = 0;
  names_ = std::make_shared<Names>(naming::assign_names(fabric, {}, {}, now).names);
  restart();
  storage::save_route(database(), {.name = "log"});
}

PortKey Bench::host_link(size_t n) const { return *fabric.nodes()[n].ports[0].far_end; }

PortKey Bench::uplink(size_t n, uint8_t which) const {
  return {host_link(n).node, uint8_t(5 + which)};
}

void Bench::set_link(PortKey port, bool up) {
  for (const PortKey end : {port, far(port)}) {
    fabric.port(end)->state = up ? PortState::Active : PortState::Down;
  }
}

void Bench::set_rate(PortKey port, LinkRate rate) {
  for (const PortKey end : {port, far(port)}) fabric.port(end)->rate = rate;
}

void Bench::set_power(Guid node, bool on) {
  for (const Port& port : fabric.node(node)->ports) {
    set_link({node, port.number}, on);
    if (!on) grow(*port.far_end, Counter::LinkDowned, 1);
  }
}

Guid Bench::replace(Guid node) {
  Node spare = *fabric.node(node);
  spare.guid = spare.system_guid = Guid{raw(node) + 0x5A5A00000};
  for (Port& port : spare.ports) {
    port.guid = spare.guid;
    fabric.port(*port.far_end)->far_end = PortKey{spare.guid, port.number};
  }
  fabric.set_node(spare);
  return spare.guid;
}

void Bench::restart() {
  latest_.reset();
  refusing_ = false;
  monitor_.reset();
  store_.reset();
  store_ = std::make_unique<storage::Store>(path(), run_, storage::Retention{.min_free_bytes = 0});
  monitor_ = std::make_unique<Monitor>(*store_, run_, settings_);
}

void Bench::read_port(PortKey port, SweepRecord& record) {
  if (unread.contains(port)) return;
  const CounterSet counters = run_.mode == Mode::Health ? kErrorCounters : kSweptCounters;
  const Counts grown = grown_[port];
  const Tally* tally = store_->ledger().find(port);
  if (!tally) {
    record.baselines.push_back({port, now, counters, counters - kErrorCounters, grown});
    return;
  }
  Sample sample{port, now, std::max(now - tally->time, 1ms), counters, cleared_[port]};
  for (const Counter counter : counters) {
    const uint64_t value = sample.cleared.has(counter) ? 0 : tally->values[counter];
    const uint64_t room = ceiling_of(counter, tally->wide) - value;
    sample.deltas[counter] = std::min(grown[counter], room);
    if (sample.deltas[counter] == room) sample.saturated.add(counter);
    if (room == 0) sample.known = sample.known - CounterSet{counter};
  }
  record.samples.push_back(sample);
}

SweepRecord Bench::next_record(Milliseconds after) {
  now += after;
  SweepRecord record = extra;
  record.stats.started = now;
  record.topology = latest_ ? latest_ : store_->topology();
  Topology seen;
  seen.origin = fabric.origin;
  for (Node node : fabric.nodes()) {
    for (Port& port : node.ports) port.far_end = port.up() ? port.far_end : std::nullopt;
    if (std::ranges::any_of(node.ports, &Port::up)) seen.set_node(std::move(node));
  }
  if (auto merged = discovery::merge(*record.topology, seen)) {
    names_ = std::make_shared<Names>(naming::assign_names(*merged, *names_, {}, now).names);
    record.topology = std::make_shared<Topology>(std::move(*merged));
  }
  latest_ = record.topology;
  record.names = names_;
  record.events = discovery::changes(*store_->topology(), *record.topology, now);
  for (const Node& node : record.topology->nodes()) {
    const bool silent = std::ranges::count(record.silent, node.guid) > 0;
    if (!node.present || silent || record.stats.local_port_down) continue;
    for (const Port& port : node.ports) read_port({node.guid, port.number}, record);
  }
  record.stats.ports_read = record.stats.ports_planned =
      record.samples.size() + record.baselines.size();
  return record;
}

void Bench::sweep(Milliseconds after) {
  const SweepRecord record = next_record(after);
  if (refusing_) {
    REQUIRE_THROWS_AS(recorder::commit_sweep(*store_, *monitor_, record), Error);
    return;
  }
  recorder::commit_sweep(*store_, *monitor_, record);
  grown_.clear();
  cleared_.clear();
}

void Bench::sweeps(Milliseconds duration, Milliseconds every) {
  for (const Time end = now + duration; now < end;) sweep(every);
}

void Bench::refuse(Refusal when) {
  refusing_ = when != Refusal::Never;
  database().execute("PRAGMA query_only = OFF; DROP TRIGGER IF EXISTS temp.refusal");
  if (when == Refusal::AtOnce) database().execute("PRAGMA query_only = ON");
  if (when != Refusal::AtTheEnd) return;
  // A deferred constraint fails in COMMIT itself, as a full disk does.
  database().execute(
      "PRAGMA foreign_keys = ON;"
      "CREATE TEMP TABLE IF NOT EXISTS orphans (id PRIMARY KEY,"
      "  parent REFERENCES orphans DEFERRABLE INITIALLY DEFERRED);"
      "CREATE TEMP TRIGGER refusal AFTER INSERT ON sweeps BEGIN"
      "  INSERT INTO orphans VALUES (1, 2); END");
}

Silence Bench::silence(PortKey target, Milliseconds length) {
  Silence made{.selector = "rack",
               .targets = with_far_ends(fabric, {&target, 1}),
               .period = {now, now + length}};
  start_silence(database(), made, now);
  return made;
}

size_t Bench::accept(PortKey target) {
  return health::accept(database(), *store_->topology(), {&target, 1}, now).closed.size();
}

std::vector<Incident> Bench::open() { return storage::open_incidents(database()); }

Incident Bench::only() {
  const std::vector<Incident> incidents = open();
  REQUIRE(incidents.size() == 1);
  return incidents.front();
}

std::vector<Incident> Bench::closed() {
  return storage::past_incidents(database(), Period::everything(), SIZE_MAX);
}

std::vector<std::string> Bench::notices() {
  std::vector<std::string> found;
  for (const auto& [id, notice, attempts] : storage::queued_notifications(database(), "log")) {
    found.push_back(fmt::format("{} {}", to_string(notice.change), to_string(notice.severity)));
    storage::remove_notification(database(), id);
  }
  return found;
}

}  // namespace perfmgr::health
