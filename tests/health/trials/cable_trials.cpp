#include "tests/health/trials/cable_trials.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/log.h"
#include "base/units.h"
#include "fabric/cable.h"
#include "fabric/cable_health.h"
#include "fabric/phy.h"
#include "naming/namer.h"
#include "perfmgr/health/wording.h"
#include "perfmgr/sim/topologies.h"
#include "storage/tables/health_incidents.h"

namespace perfmgr::health::trials {

using namespace std::chrono_literals;

CableWorld::CableWorld(const Setup& setup, bool real_spread)
    : topology(sim::load_topology(setup.fabric)),
      fabric(topology, clock,
             {.seed = setup.seed,
              .hardware = sim::Hardware::Typical,
              .traffic = {.workload = sim::Workload::Silent, .step = 5min},
              .wear = {.real_spread = real_spread},
              .audit = false}),
      settings_{.database = setup.database.empty() ? folder_.path("history.db") : setup.database,
                .run = {.mode = setup.mode, .interval = setup.interval, .simulated = true},
                .node_name_map = folder_.write("no-names", ""),
                .health = {.warn_free = 0}} {
  log::set_level(log::Level::Error);
  restart();
}

void CableWorld::pass(Milliseconds time) {
  const Time end = clock.wall() + time;
  if (!settings_.run.one_shot) return run_->record_until(end);
  while (clock.wall() < end) {
    run_->record_last();
    clock.sleep_until(clock.now() + 5min);
    restart(true);
  }
}

void CableWorld::restart(bool from_cron) {
  run_.reset();
  fabric.catch_up();
  settings_.run.one_shot = from_cron;
  run_.emplace(fabric, fabric, clock, settings_);
}

std::vector<PortKey> CableWorld::ports() const {
  std::vector<PortKey> found;
  for (const Cable& cable : cables(topology)) {
    if (cable.far->key() == topology.origin) continue;
    found.insert(found.end(), {cable.near.key(), cable.far->key()});
  }
  return found;
}

std::vector<Incident> CableWorld::incidents() {
  storage::Database& database = store().database();
  std::vector<Incident> all = storage::past_incidents(database, Period::everything(), SIZE_MAX);
  for (Incident& open : storage::open_incidents(database)) all.push_back(std::move(open));
  std::ranges::sort(all, {}, &Incident::id);
  return all;
}

std::string CableWorld::describe(const Incident& incident) {
  const Names& names = *store().names();
  return fmt::format("{} on {}: {}", to_string(incident.rule()), where(incident, names),
                     evidence(incident, names));
}

DeclineRun run_declines(size_t count, Milliseconds longest, const Setup& setup) {
  CableWorld world(setup);
  Dice dice(setup.seed);
  const std::vector<PortKey> ports = world.ports();
  const Time start = world.clock.wall(), end = start + longest + 2h;
  std::map<PortKey, sim::Decline> declines;  // by the end that owns the cable
  while (declines.size() < std::min(count, ports.size() / 2)) {
    const PortKey port = dice.pick(ports);
    const Milliseconds length(int64_t(dice.log_between(3.6e6, double(longest.count()))));
    const Time since = start + dice.between(1h, end - start - length);
    const sim::Decline decline{.period = {since, since + length},
                               .raw_rate = dice.log_between(1e-5, 1e-4),
                               .light_loss = double(dice.between(0, 1) * dice.between(3, 9))};
    if (declines.emplace(cable_at(world.topology, port)->near.key(), decline).second) {
      world.fabric.fail_slowly(port, decline);
    }
  }
  while (world.clock.wall() + 2 * setup.interval < end) {
    world.pass(std::min(dice.between(1h, longest), end - world.clock.wall()));
    world.restart();
  }

  DeclineRun result;
  std::map<PortKey, Time> flagged;
  for (const Incident& incident : world.incidents()) {
    const auto decline = incident.subject ? declines.find(*incident.subject) : declines.end();
    if (decline == declines.end() || incident.opened < decline->second.period.since) {
      result.false_incidents.push_back(world.describe(incident));
    } else if (!incident.closed) {
      flagged[*incident.subject] = incident.opened;
    }
  }
  for (const auto& [port, decline] : declines) {
    FailingCable& cable =
        result.cables.emplace_back(FailingCable{decline.period.length(), decline.light_loss > 0});
    const auto found = flagged.find(port);
    if (found != flagged.end() && found->second < decline.period.until) {
      cable.warning = decline.period.until - found->second;
    }
  }
  return result;
}

SpreadRun run_spread(Milliseconds length, const Setup& setup) {
  CableWorld world(setup, true);
  world.pass(length / 2);
  world.restart();
  world.pass(length / 2);

  SpreadRun result;
  std::map<PortKey, double> shares;  // of the warning level, by the end that owns the cable
  for (const Cable& cable : cables(world.topology)) {
    // NVIDIA's warning levels for the simulator's links, which are HDR on 16 nm chips.
    constexpr double kRaw = 5e-6, kEffective = 5e-14;
    double& share = shares[cable.near.key()];
    for (const PortKey end : {cable.near.key(), cable.far->key()}) {
      const sim::ErrorRates rates = world.fabric.error_rates(end);
      share = std::max({share, rates.raw / kRaw, rates.effective / kEffective});
    }
  }
  std::set<PortKey> flagged;
  for (const Incident& incident : world.incidents()) {
    ++result.incidents;
    if (incident.subject && shares.contains(*incident.subject) && shares[*incident.subject] >= 1) {
      flagged.insert(*incident.subject);
    } else {
      result.false_incidents.push_back(world.describe(incident));
    }
  }
  for (const auto& [port, share] : shares) {
    result.past_warning += share >= 1;
    result.past_error += share >= 2;
    result.missed += share >= 2 && !flagged.contains(port);
  }
  result.links = shares.size();
  result.flagged = flagged.size();
  return result;
}

namespace {

SlowReading module_of(const Cable& cable, PortKey port, Time time, bool described,
                      unsigned fitted) {
  SlowReading reading{.subject = port, .time = time, .source = 1};
  const uint64_t noise =
      stable_hash({Guid(raw(port.node) + time.time_since_epoch().count()), port.number});
  for (const SlowSeries series : kModuleGauges) {
    const bool light = info(series.gauge()).unit == "dBm";
    reading.gauges.push_back(
        {series.gauge(), int32_t((light ? -100 : 4000) + stable_hash(port) % 200 + noise % 20)});
  }
  if (!described) return reading;
  reading.properties = {{Property::ModuleSerial,
                         fmt::format("{}{:012X}", fitted, stable_hash(cable.near.key()) >> 16)},
                        {Property::FecMode, std::string(fec_mode_name(13))},
                        {Property::CableMedium, std::string(kActiveOptical)}};
  for (size_t i = 0; i < kModuleLimits.size(); ++i) {
    reading.properties.push_back({kModuleLimits[i], i % 2 ? 80.0 : -8.0});
  }
  return reading;
}

}  // namespace

void write_long_history(Milliseconds length, const Setup& setup) {
  const auto topology = std::make_shared<const Topology>(sim::load_topology(setup.fabric));
  const Time end = std::chrono::floor<std::chrono::hours>(wall_time()) - 1min;
  Time now = end - length;
  const auto names =
      std::make_shared<const Names>(naming::assign_names(*topology, {}, {}, now).names);
  storage::Store store(setup.database, {.interval = 10s, .simulated = true}, {.min_free_bytes = 0});
  const std::vector<Cable> all = cables(*topology);
  std::vector<unsigned> fitted(all.size());
  Dice dice(setup.seed);
  for (Milliseconds step{}; now <= end; now += step) {
    const bool first = step == 0ms;
    step = end - now > 48h  ? Milliseconds(24h)
           : end - now > 1h ? Milliseconds(1h)
                            : Milliseconds(5min);
    SweepRecord record{{.started = now}, topology, names};
    // Two cables are replaced each day.
    std::set<size_t> replaced;
    while (!first && step == 24h && replaced.size() < 2)
      replaced.insert(dice.between(0, all.size() - 1));
    for (size_t i = 0; i < all.size(); ++i) {
      const bool changed = replaced.contains(i);
      fitted[i] += changed;
      for (const PortKey port : {all[i].near.key(), all[i].far->key()}) {
        if (first) record.baselines.push_back({port, now - step, kErrorCounters, {}});
        record.samples.push_back({port, now, step, kErrorCounters});
        if (changed) record.events.push_back({now, EventKind::CableReplaced, port});
        const double bits = 2e11 * seconds_in(step) * dice.log_between(0.9999, 1.0001);
        const double raw = bits * std::pow(10, -10 + double(stable_hash(port) % 400) / 100) *
                           dice.log_between(0.8, 1.2);
        const std::array counts{bits, raw, raw * raw / bits / 100, 0.0};
        for (size_t n = 0; n < counts.size(); ++n) {
          record.details.push_back(
              {port, now, step, kBitErrorSeries[n].counter(), false, false, uint64_t(counts[n])});
        }
        if (step > 5min || (end - now) % 30min == 0ms) {
          record.slow_readings.push_back(module_of(all[i], port, now, first || changed, fitted[i]));
        }
      }
    }
    store.commit(record);
    while (store.maintain()) continue;
  }
  store.close();
}

}  // namespace perfmgr::health::trials
