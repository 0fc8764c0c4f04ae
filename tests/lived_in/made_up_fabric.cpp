#include "tests/lived_in/made_up_fabric.h"

#include <fmt/core.h>

#include <algorithm>

#include "fabric/cable.h"
#include "fabric/cable_health.h"
#include "fabric/phy.h"

namespace perfmgr::test {
namespace {

using namespace std::chrono_literals;
using enum Counter;

constexpr uint64_t kMostSymbolErrors = 0xFFFF;

Instant instant_of(Time time) { return Instant(time.time_since_epoch()); }

}  // namespace

MadeUpFabric::MadeUpFabric(Topology topology, Time start)
    : topology_(std::move(topology)), last_sweep_(start), cables_read_(start) {
  for (const Cable& cable : cables(topology_)) {
    for (const PortKey port : {cable.near.key(), cable.far->key()}) {
      positions_[port] = ends_.size();
      ends_.push_back({.reading = {.port = port,
                                   .present = kSweptCounters,
                                   .wide = kSweptCounters - CounterSet{SymbolErrors}},
                       .far = uint32_t(ends_.size() ^ 1),
                       .words_per_second = random_.log_between(1e6, 4e9),
                       .waits_per_second = random_.chance(0.1) ? random_.log_between(1, 1e7) : 0});
    }
    if (cable.between_switches()) {
      trunks_.push_back(cable.near.key());
    } else if (cable.far->key() != topology_.origin) {
      hosts_.push_back(cable.far->key());
    }
  }
  SettledRoutes routes{.topology = std::make_shared<const Topology>(topology_)};
  routes.lids.assign(hosts_.size() + 2, SettledRoutes::LidUse::Steady);
  for (size_t i = hosts_.size() + 1; i < topology_.nodes().size(); ++i) route(i, 0, routes);
  routes_.settled = std::make_shared<const SettledRoutes>(std::move(routes));
  routes_.since = start;
}

// By the digits of the host's number: down if it lies below the switch, and otherwise up.
void MadeUpFabric::route(size_t ordinal, unsigned shift, SettledRoutes& routes) const {
  const Node& node = topology_.nodes()[ordinal];
  const size_t hosts = hosts_.size() + 1, half = node.port_count / 2, leaves = hosts / half;
  const size_t number = ordinal - hosts;
  const auto table = std::make_shared<ForwardingTable>(ForwardingTable{{kNoRoute}});
  for (size_t host = 0; host < hosts; ++host) {
    const size_t leaf = host / half, pod = leaf / half;
    size_t port = pod;
    if (number < leaves) {
      port = leaf == number ? host % half : half + (host + shift) % half;
    } else if (number < 2 * leaves) {
      port = pod == (number - leaves) / half ? leaf % half : half + (leaf + shift) % half;
    }
    table->ports.push_back(uint8_t(port + 1));
  }
  routes.tables[node.guid] = table;
}

void MadeUpFabric::reroute() {
  SettledRoutes routes = *routes_.settled;
  for (size_t left = 1 + routes.tables.size() / 10; left > 0; --left) {
    route(hosts_.size() + 1 + random_.below(routes.tables.size()), random_.below(100), routes);
  }
  routes_.settled = std::make_shared<const SettledRoutes>(std::move(routes));
  routes_.since = last_sweep_ + 1ms;
}

void MadeUpFabric::reboot(PortKey host) {
  const LinkRate full = topology_.port(host)->supported.best();
  changes_.insert({{sweeps_, {host}},
                   {sweeps_ + 1, {host, LinkRate{full.lanes, Speed::SDR}}},
                   {sweeps_ + 3, {host}},
                   {sweeps_ + 4, {host, full}}});
  end(host).reading.values = {};
}

void MadeUpFabric::flap(PortKey trunk, uint8_t lanes) {
  const LinkRate rate{lanes, topology_.port(trunk)->rate.speed};
  changes_.insert({{sweeps_, {trunk}}, {sweeps_ + 1, {trunk, rate}}});
}

void MadeUpFabric::replace_adapter(size_t host) {
  const PortKey old = hosts_[host];
  if (std::ranges::count(changes_, old, [](const auto& each) { return each.second.port; })) return;
  Node successor = *topology_.node(old.node);
  apply({old});
  successor.guid = successor.system_guid = Guid(raw(old.node) + (uint64_t{1} << 40));
  successor.ports[0].guid = Guid(raw(successor.guid) + 1);
  const PortKey port = hosts_[host] = {successor.guid, old.number};
  topology_.port(*successor.ports[0].far_end)->far_end = port;
  topology_.set_node(successor);
  positions_[port] = positions_.at(old);
  end(port).reading.port = port;
  end(port).reading.values = {};
  end(port).described = false;
  apply({port, successor.ports[0].rate});
}

void MadeUpFabric::rename(PortKey host, const std::string& description) {
  topology_.node(host.node)->description = description;
  published_.reset();
}

void MadeUpFabric::replace_cable(PortKey port) {
  for (End* each : {&end(port), &ends_[end(port).far]}) {
    ++each->cables_fitted;
    each->described = false;
  }
}

void MadeUpFabric::add(PortKey port, Counter counter, uint64_t count) {
  uint64_t& value = end(port).reading.values[counter];
  value = std::min(value + count, counter == SymbolErrors ? kMostSymbolErrors : UINT64_MAX);
}

void MadeUpFabric::apply(const Change& change) {
  const bool up = change.rate.has_value();
  for (const PortKey key : {change.port, *topology_.port(change.port)->far_end}) {
    Node& node = *topology_.node(key.node);
    Port& port = *node.port(key.number);
    port.state = up ? PortState::Active : PortState::Down;
    port.rate = change.rate.value_or(port.rate);
    end(key).share_of_full_rate =
        up ? port.rate.data_bytes_per_second() / port.supported.best().data_bytes_per_second() : 0;
    end(key).answers = node.present = up || node.is_switch();
    if (!up && node.is_switch()) add(key, LinkDowned, 1);
  }
  published_.reset();
}

void MadeUpFabric::count_traffic(double seconds) {
  for (End& each : ends_) {
    Counts& near = each.reading.values;
    Counts& far = ends_[each.far].reading.values;
    const double share = seconds * each.share_of_full_rate * random_.jitter(0.3);
    const auto words = uint64_t(each.words_per_second * share);
    near[XmitBytes] += words;
    far[RcvBytes] += words;
    for (const Counter counter : {XmitPackets, UnicastXmitPackets}) near[counter] += words / 1000;
    for (const Counter counter : {RcvPackets, UnicastRcvPackets}) far[counter] += words / 1000;
    near[XmitWait] += uint64_t(each.waits_per_second * share);
  }
}

void MadeUpFabric::read_cable(End& end, Time now, sweep::Result& result) {
  const PortKey port = end.reading.port;
  const double bits = 2e11 * seconds_in(now - cables_read_);
  const double raw =
      bits * std::pow(10, -10 + double(stable_hash(port) % 400) / 100) * random_.between(0.8, 1.2);
  const std::array counts{bits, raw, bits > 0 ? raw * raw / bits / 100 : 0, 0.0};
  SlowReading errors{
      .subject = port, .time = now, .instant = instant_of(now), .source = kBitErrorSource};
  for (size_t i = 0; i < counts.size(); ++i) {
    end.bits[i] += uint64_t(counts[i]);
    errors.counters.push_back({.counter = kBitErrorSeries[i].counter(), .value = end.bits[i]});
  }
  result.details.push_back(std::move(errors));

  SlowReading& module = result.details.emplace_back(SlowReading{.subject = port, .time = now});
  const auto drift = int32_t(stable_hash(port) % 200 + random_.below(20));
  for (const SlowSeries series : kModuleGauges) {
    const bool light = info(series.gauge()).unit == "dBm";
    module.gauges.push_back({series.gauge(), (light ? -100 : 4000) + drift});
  }
  if (std::exchange(end.described, true)) return;
  const size_t cable = end.far / 2;
  module.properties = {{Property::ModuleSerial, fmt::format("{}{:08}", end.cables_fitted, cable)},
                       {Property::FecMode, std::string(fec_mode_name(13))},
                       {Property::CableMedium, std::string(kActiveOptical)}};
  for (size_t i = 0; i < kModuleLimits.size(); ++i) {
    module.properties.push_back({kModuleLimits[i], i % 2 ? 80.0 : -8.0});
  }
  if (end.cables_fitted > 1) result.events.push_back({now, EventKind::CableReplaced, port});
}

sweep::Result MadeUpFabric::sweep(Time now, bool read_cables) {
  while (!changes_.empty() && changes_.begin()->first == sweeps_) {
    apply(changes_.extract(changes_.begin()).mapped());
  }
  ++sweeps_;
  count_traffic(seconds_in(now - std::exchange(last_sweep_, now)));
  if (!published_) published_ = std::make_shared<const Topology>(topology_);
  sweep::Result result{.stats = {.started = now, .took = 1ms}, .topology = published_};
  routes_.checked = now;
  result.routes = routes_;
  result.readings.reserve(ends_.size());
  for (End& each : ends_) {
    if (!each.answers) continue;
    each.reading.time = now;
    each.reading.instant = instant_of(now);
    result.readings.push_back(each.reading);
    if (read_cables && each.share_of_full_rate > 0) read_cable(each, now, result);
  }
  if (read_cables) cables_read_ = now;
  result.stats.ports_planned = result.stats.ports_read = result.stats.mads = result.readings.size();
  return result;
}

}  // namespace perfmgr::test
