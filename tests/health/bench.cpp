#include "tests/health/bench.h"

#include "discovery/merge.h"
#include "naming/namer.h"
#include "perfmgr/sim/topologies.h"
#include "storage/health_incidents.h"
#include "storage/health_outbox.h"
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

void Bench::restart() {
  monitor_.reset();
  store_.reset();
  store_ = std::make_unique<storage::Store>(path(), run_, storage::Retention{.min_free_bytes = 0});
  monitor_ = std::make_unique<Monitor>(*store_, run_, settings_);
}

void Bench::read_port(PortKey port, SweepRecord& record) {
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
    const uint64_t room = tally->ceiling(counter) - value;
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
  record.names = names_;
  record.topology = store_->topology();
  Topology seen = fabric;
  for (Node& node : seen.nodes()) {
    for (Port& port : node.ports) port.far_end = port.up() ? port.far_end : std::nullopt;
  }
  if (auto merged = discovery::merge(*record.topology, seen)) {
    record.events = discovery::changes(*record.topology, *merged, now);
    record.topology = std::make_shared<Topology>(std::move(*merged));
  }
  for (const Node& node : record.topology->nodes()) {
    if (!node.present || record.stats.local_port_down) continue;
    for (const Port& port : node.ports) read_port({node.guid, port.number}, record);
  }
  record.stats.ports_read = record.stats.ports_planned =
      record.samples.size() + record.baselines.size();
  return record;
}

void Bench::sweep(Milliseconds after) {
  const SweepRecord record = next_record(after);
  store_->commit(record, [&](storage::Database&) { monitor_->judge(record); });
  grown_.clear();
  cleared_.clear();
}

void Bench::sweeps(Milliseconds duration, Milliseconds every) {
  for (const Time end = now + duration; now < end;) sweep(every);
}

void Bench::failed_sweep() {
  const SweepRecord record = next_record(10s);
  REQUIRE_THROWS_AS(store_->commit(record,
                                   [&](storage::Database&) {
                                     monitor_->judge(record);
                                     throw Error("the disk is full");
                                   }),
                    Error);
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
  while (true) {
    const auto next = storage::next_notifications(database(), "log", 1);
    if (next.empty()) return found;
    const Notice& notice = next[0].notice;
    found.push_back(fmt::format("{} {}", to_string(notice.change), to_string(notice.severity)));
    storage::remove_notification(database(), next[0].id);
  }
}

}  // namespace perfmgr::health
