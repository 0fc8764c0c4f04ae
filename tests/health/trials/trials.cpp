#include "tests/health/trials/trials.h"

#include <algorithm>
#include <ctime>
#include <map>
#include <set>
#include <utility>

#include "base/log.h"
#include "base/units.h"
#include "perfmgr/health/wording.h"
#include "perfmgr/recorder/stepped_run.h"
#include "perfmgr/sim/topologies.h"
#include "storage/tables/health_incidents.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::health::trials {
namespace {

using namespace std::chrono_literals;

constexpr Time kStart = std::chrono::sys_days(std::chrono::days(20'000));
constexpr Milliseconds kRescanEvery = 5min;

Topology topology_for(const Setup& setup) {
  Topology topology = sim::load_topology(setup.fabric);
  std::map<Guid, std::vector<Node*>> by_leaf;
  for (Node& node : topology.nodes()) {
    if (!node.is_switch()) by_leaf[node.ports[0].far_end->node].push_back(&node);
    for (Port& port : node.ports) {
      if (setup.speed == Speed::Unknown) break;
      port.rate.speed = setup.speed;
      port.supported = port.enabled = sim::rates_up_to(port.rate);
    }
  }
  if (setup.rails == 1) return topology;
  size_t leaf = 0;
  for (const auto& [guid, adapters] : by_leaf) {
    // Leaves that are left over give the last hosts more rails.
    const size_t group = std::min(leaf / setup.rails, by_leaf.size() / setup.rails - 1);
    for (size_t i = 0; i < adapters.size(); ++i) {
      adapters[i]->description = fmt::format("gpu{:04} mlx5_{}", group * adapters.size() + i + 1,
                                             leaf - group * setup.rails);
    }
    ++leaf;
  }
  return topology;
}

class World {
 public:
  World(const Setup& setup, double load)
      : dice(setup.seed),
        topology(topology_for(setup)),
        fabric(topology, clock,
               {.seed = setup.seed,
                .hardware = setup.hardware,
                .traffic = {.load = load, .step = std::max<Milliseconds>(60s, setup.interval)},
                .wear = sim::Wear::usual(),
                .audit = false}),
        settings_{.database = setup.database.empty() ? folder_.path("history.db") : setup.database,
                  .run = {.mode = setup.mode, .interval = setup.interval, .simulated = true},
                  .retention = {.samples = 6h, .minutes = 24h},
                  .node_name_map = folder_.write("no-names", ""),
                  .health = {.warn_free = 0}} {
    for (const Node& node : topology.nodes()) {
      if (!node.is_switch()) adapters_[host_name(node.guid)].push_back(node.guid);
    }
    log::set_level(log::Level::Error);
    restart();
  }

  // The management node's own link and switch are left alone.
  std::vector<PortKey> ports(Site site) const {
    if (site == Site::LocalPort) return {topology.origin};
    const Guid own_switch = topology.port(topology.origin)->far_end->node;
    std::vector<PortKey> found;
    for (const Node& node : topology.nodes()) {
      for (const Port& port : node.ports) {
        const Node& far = *topology.node(port.far_end->node);
        if (node.guid == topology.origin.node || far.guid == topology.origin.node) continue;
        const bool fits = site == Site::HostLink     ? node.type == NodeType::Adapter
                          : site == Site::SwitchLink ? node.is_switch() && far.is_switch()
                          : site == Site::Switch     ? node.is_switch() && node.guid != own_switch
                                                     : true;
        if (fits) found.push_back({node.guid, port.number});
      }
    }
    return found;
  }

  std::string host_name(Guid node) const {
    const std::string& description = topology.node(node)->description;
    return description.substr(0, description.find(' '));
  }

  // The first adapter of each host but the management node.
  std::vector<PortKey> hosts() const {
    std::vector<PortKey> found;
    for (const auto& [name, adapters] : adapters_) {
      if (name != host_name(topology.origin.node)) found.push_back({adapters[0], 1});
    }
    return found;
  }

  // Rails go down seconds apart, and return one by one. Then the driver may reset each in turn.
  void reboot_at(Time time, Guid adapter) {
    const sim::Reboot how{dice.between(5s, 80s), unsigned(dice.between(1, 5))};
    const std::vector<Guid>& rails = adapters_.at(host_name(adapter));
    if (rails.size() == 1) {
      return fabric.at(time, [this, adapter, how] { fabric.reboot(adapter, how); });
    }
    for (const Guid rail : rails) {
      fabric.at(time += dice.between(0s, 10s), [this, rail] { fabric.power_off(rail); });
    }
    time += dice.between(30s, 4min);
    for (const Guid rail : rails) {
      fabric.at(time += dice.between(0s, 40s), [this, rail] { fabric.power_on(rail); });
    }
    if (how.bounces < 3) return;
    for (const Guid rail : rails) {
      fabric.at(time += dice.between(0s, 15s),
                [this, rail, how] { fabric.reboot(rail, {how.down_for}); });
    }
  }

  SweepStats sweep() {
    if (clock.wall() >= next_scan_) {
      next_scan_ = clock.wall() + std::max(kRescanEvery, 30 * settings_.run.interval);
      rescan();
    }
    return run_->record().stats;
  }

  void rescan() {
    fabric.catch_up();
    run_->rescan();
  }

  void restart() {
    run_.reset();
    fabric.catch_up();
    run_.emplace(fabric, fabric, clock, settings_);
  }

  std::vector<Incident> incidents() {
    storage::Database& database = run_->store().database();
    std::vector<Incident> all = storage::past_incidents(database, Period::everything(), SIZE_MAX);
    for (Incident& open : storage::open_incidents(database)) all.push_back(std::move(open));
    return all;
  }

  std::string describe(const Incident& incident) {
    const Names& names = *run_->store().names();
    return fmt::format("after {}: {} on {}: {}", format_duration(incident.opened - kStart),
                       to_string(incident.rule()), where(incident, names),
                       evidence(incident, names));
  }

  // Without the write-ahead log, whose size is steady.
  uint64_t file_bytes() {
    storage::Database& database = run_->store().database();
    return *database.integer("PRAGMA page_count") * *database.integer("PRAGMA page_size");
  }

  Dice dice;
  VirtualClock clock{kStart};
  const Topology topology;
  sim::Fabric fabric;

 private:
  std::map<std::string, std::vector<Guid>> adapters_;  // by host
  test::ScratchFolder folder_;
  recorder::Settings settings_;
  std::optional<recorder::SteppedRun> run_;
  Time next_scan_ = kStart + kRescanEvery;
};

bool is_at(const Incident& incident, const Fault& fault, PortKey port, PortKey far) {
  if (incident.rule() == Rule::Unroutable) {
    return fault.rules[0] == Rule::Unroutable && incident.findings[0].related == std::vector{port};
  }
  if (!incident.subject) return incident.rule() == fault.rules[0];
  if (fault.site == Site::Switch) return incident.subject == PortKey{port.node, 0};
  return (incident.subject == port && incident.other == far) ||
         (incident.subject == far && incident.other == port);
}

void plan_reboots(World& world, Period period, QuietRun& result) {
  const std::vector<PortKey> hosts = world.hosts();
  const auto reboot = [&](Time time, PortKey host) {
    world.reboot_at(time, host.node);
    ++result.reboots;
  };
  for (Time day = period.since; day < period.until; day += 24h) {
    const auto some_time = [&] {
      return day + world.dice.between(0s, std::min<Milliseconds>(24h, period.until - day));
    };
    for (size_t i = 0; i < hosts.size() / 5; ++i) reboot(some_time(), world.dice.pick(hosts));
    // Someone tries kernels on one host.
    const PortKey restless = world.dice.pick(hosts);
    for (int i = 0; i < 8; ++i) reboot(day + i * 40min, restless);
    // A rack is reinstalled: the installer, the first boot and the configured one.
    const size_t size = std::min<size_t>(32, hosts.size() / 2);
    const size_t first = world.dice.between(0, hosts.size() - size);
    const Time start = some_time();
    for (const PortKey host : std::span(hosts).subspan(first, size)) {
      for (int i = 0; i < 3; ++i) reboot(start + i * 20min + world.dice.between(0s, 5min), host);
    }
  }
}

void plan_counters(World& world, Period period, QuietRun& result) {
  const std::vector<PortKey> ports = world.ports(Site::AnyPort);
  const std::vector<PortKey> trunks = world.ports(Site::SwitchLink);
  sim::Fabric& fabric = world.fabric;
  for (size_t i = 0; i < ports.size() / 20; ++i) {
    fabric.set_bit_error_rate(world.dice.pick(ports), world.dice.log_between(1e-17, 1e-15));
  }
  // Up to the most that NVIDIA calls normal.
  for (const PortKey port : ports) {
    if (fabric.rate(port).speed < Speed::NDR) continue;
    fabric.set_retransmission_rate(port, world.dice.log_between(1e-15, 1e-12));
  }
  for (Time time = period.since; time < period.until; time += 2min) {
    fabric.at(time, [&fabric, port = world.dice.pick(ports), busy = world.dice.pick(trunks),
                     discards = world.dice.between(1, 100)] {
      fabric.clear(port, discards % 2 ? kSweptCounters : kErrorCounters);
      fabric.add(busy, Counter::XmitDiscards, discards);
    });
    ++result.clears;
  }
  // As with a nightly ibclearerrors.
  for (Time time = period.since + 1h; time < period.until; time += 24h) {
    fabric.at(time, [&fabric, ports] {
      for (const PortKey port : ports) fabric.clear(port, kErrorCounters);
    });
    result.clears += ports.size();
  }
}

}  // namespace

Detection plant(const Fault& fault, Setup setup) {
  if (fault.adapt) fault.adapt(setup);
  World world(setup, 1);
  const PortKey port = world.dice.pick(world.ports(fault.site));
  const Port& healthy = *world.topology.port(port);
  for (int i = 0; i < 3; ++i) {
    const Guid host = world.dice.pick(world.hosts()).node;
    const auto is_on_host = [&](Guid node) {
      return world.host_name(node) == world.host_name(host);
    };
    if (is_on_host(port.node) || is_on_host(healthy.far_end->node)) continue;
    world.reboot_at(kStart + world.dice.between(0s, 3min), host);
  }
  for (auto sweeps = world.dice.between(2, 20); sweeps > 0; --sweeps) world.sweep();
  const Time planted = world.clock.wall() + world.dice.between(0s, setup.interval * 9 / 10);
  world.fabric.at(planted, [&] { fault.plant(world.fabric, port, healthy.rate, world.dice); });

  Detection detection;
  const auto placed = [&](const Incident& x) { return is_at(x, fault, port, *healthy.far_end); };
  const auto right = [&](const Incident& x) {
    return placed(x) && std::ranges::count(fault.rules, x.rule()) > 0;
  };
  const Time give_up = planted + fault.patience.value_or(0s) + 2 * kRescanEvery;
  for (size_t sweeps = 0; !detection.sweeps && world.clock.wall() < give_up;) {
    const Time started = world.sweep().started;
    sweeps += started >= planted;
    if (std::ranges::none_of(world.incidents(), right)) continue;
    detection.sweeps = sweeps;
    detection.in_time = fault.patience ? started - planted <= *fault.patience : sweeps <= 2;
  }
  // Long enough for any other rule to take the same fault for one of its own.
  for (const Time end = world.clock.wall() + kRescanEvery + 2min; world.clock.wall() < end;) {
    world.sweep();
  }
  bool found = false;
  for (const Incident& incident : world.incidents()) {
    if (placed(incident) && !std::exchange(found, true)) continue;
    detection.false_incidents.push_back(world.describe(incident));
  }
  return detection;
}

std::vector<Phase> run_storm(size_t bad_cables, const Setup& setup) {
  World world(setup, 0);
  std::vector<Phase> phases;
  std::set<PortKey> bad;
  const auto run = [&](std::string_view name, int sweeps) {
    Phase& phase = phases.emplace_back(Phase{name});
    while (sweeps-- > 0) {
      for (const PortKey port : bad) world.fabric.add(port, Counter::SymbolErrors, 200);
      const std::clock_t start = std::clock();
      world.sweep();
      phase.last_seconds = double(std::clock() - start) / CLOCKS_PER_SEC;
      phase.most_seconds = std::max(phase.most_seconds, phase.last_seconds);
    }
    const std::vector<Incident> all = world.incidents();
    phase.incidents = std::ranges::count_if(all, [](const Incident& x) { return !x.closed; });
  };
  run("healthy", 6);
  const std::vector<PortKey> trunks = world.ports(Site::SwitchLink);
  while (bad.size() < std::min(bad_cables, trunks.size())) bad.insert(world.dice.pick(trunks));
  run("bad cables", 6);
  const std::vector<PortKey> hosts = world.ports(Site::HostLink);
  std::set<Guid> dark;
  for (const PortKey host : std::span(hosts).subspan(hosts.size() / 2)) {
    for (const Port& port : world.topology.node(world.topology.port(host)->far_end->node)->ports) {
      if (world.topology.node(port.far_end->node)->is_switch()) dark.insert(port.far_end->node);
    }
  }
  for (const Guid node : dark) world.fabric.power_off(node);
  run("and half dark", 10);
  world.rescan();
  run("after a scan", 6);
  return phases;
}

QuietRun run_quietly(Milliseconds length, const Setup& setup) {
  World world(setup, setup.load);
  world.fabric.set_faults({.loss = 1e-4, .congestion_loss = 0.05, .congestion_delay = 100ms});
  QuietRun result;
  const Period period{kStart, kStart + length};
  plan_reboots(world, period, result);
  plan_counters(world, period, result);
  for (Time time = period.since + 30min; time < period.until; time += 6h) {
    world.fabric.at(time, [&world] { world.fabric.reroute(2min); });
  }
  for (Time next_restart = kStart + 100min; world.clock.wall() < period.until; ++result.sweeps) {
    if (world.clock.wall() >= next_restart) {
      next_restart += 24h;
      world.restart();
    }
    result.timeouts += world.sweep().timeouts;
    if (result.sweeps == 0) result.first_bytes = world.file_bytes();
  }
  result.last_bytes = world.file_bytes();
  for (const Incident& incident : world.incidents()) {
    result.false_incidents.push_back(world.describe(incident));
  }
  return result;
}

}  // namespace perfmgr::health::trials
