#include "perfmgr/metrics/port_families.h"

#include <fmt/core.h>

#include <algorithm>

#include "fabric/load.h"

// The names and labels are those of treydock/infiniband_exporter, which sites' dashboards expect.
namespace perfmgr::metrics {
namespace {

using Value = std::optional<double>;

Value total(Counter counter, const PortView&, const PortTotals& port) {
  if (!port.known.has(counter)) return std::nullopt;
  return double(port.totals[counter]);
}

Value total_bytes(Counter counter, const PortView&, const PortTotals& port) {
  if (!port.known.has(counter)) return std::nullopt;
  return double(port.totals[counter]) * kBytesPerWord;
}

Value stalled_seconds(Counter counter, const PortView& view, const PortTotals& port) {
  if (!port.known.has(counter) || !view.port->rate.known()) return std::nullopt;
  return link_scale(*view.node, *view.port).stalled_seconds(double(port.totals[counter]));
}

// A link that changes speed changes what a tick is worth. With that in a label, it starts a new
// series, where the old one would jump or go backwards.
Labels stall_labels(Counter, const PortView& view) {
  const StallScale scale = stall_scale(*view.node, *view.port);
  return {{"estimate", scale.estimate ? "true" : "false"},
          {"tick_ps", std::to_string(int64_t(scale.seconds * 1e12 + 1e-3))}};
}

Value stuck(Counter counter, const PortView&, const PortTotals& port) {
  return port.stuck.has(counter) ? Value(1) : std::nullopt;
}

Labels stuck_labels(Counter counter, const PortView&) {
  return {{"counter", std::string(info(counter).metric)}};
}

// As PortInfo numbers them.
Value state(Counter, const PortView& view, const PortTotals&) {
  return static_cast<int>(view.port->state) + 1;
}

template <double (LinkRate::*rate)() const>
Value link_rate(Counter, const PortView& view, const PortTotals&) {
  if (!view.port->up() || !view.port->rate.known()) return std::nullopt;
  return (view.port->rate.*rate)();
}

Label name_label(const PortView& view) {
  return {view.node->is_switch() ? "switch" : "hca", name_of(*view.names, view.node->guid)};
}

// A switch's series goes with its first port, so that exactly one shard has it.
Value device(Counter, const PortView& view, const PortTotals&) {
  const bool speaks_for_it = !view.node->is_switch() || view.port == &view.node->ports.front();
  return view.node->present && speaks_for_it ? Value(1) : std::nullopt;
}

Labels device_labels(Counter, const PortView& view) {
  return {{"lid", std::to_string(raw(view.port->lid))}, name_label(view)};
}

// Every port has one, since a join drops the ports that have none.
Value uplink(Counter, const PortView&, const PortTotals&) { return 1; }

Labels uplink_labels(Counter, const PortView& view) {
  const std::optional<PortKey>& key = view.port->far_end;
  const auto far = key ? find_port(*view.topology, *view.names, *key) : std::nullopt;
  if (!far) return {name_label(view)};
  return {name_label(view),
          {"uplink", name_of(*view.names, key->node)},
          {"uplink_guid", to_string(far->guid())},
          {"uplink_lid", std::to_string(raw(far->port->lid))},
          {"uplink_port", std::to_string(key->number)},
          {"uplink_type", far->node->is_switch() ? "SW" : "CA"}};
}

Group group_of(Counter counter) {
  if (info(counter).kind == CounterKind::Error) return Group::Errors;
  if (info(counter).kind == CounterKind::Congestion) return Group::Stall;
  if (info(counter).unit == CounterUnit::Words) return Group::Bytes;
  return counter <= Counter::RcvPackets ? Group::Packets : Group::Casts;
}

void add_counters(std::vector<PortFamily>& families) {
  for (const Counter counter : kSweptCounters) {
    const CounterInfo& row = info(counter);
    const bool words = row.unit == CounterUnit::Words;
    families.push_back({.name = fmt::format("port_{}_total", row.metric),
                        .help = fmt::format("{}{}, carried across clears and restarts.",
                                            row.iba_name, words ? " in bytes" : ""),
                        .type = Type::Counter,
                        .group = group_of(counter),
                        .counter = counter,
                        .value = words ? total_bytes : total});
  }
  families.push_back({.name = "port_stalled_seconds_total",
                      .help = "Time that the port had data to send and could not.",
                      .type = Type::Counter,
                      .group = Group::Stall,
                      .counter = Counter::XmitWait,
                      .value = stalled_seconds,
                      .labels = stall_labels});
  for (const Counter counter : kSweptCounters) {
    families.push_back({.name = "port_stuck",
                        .help = "1 for a counter at its ceiling, whose own series is left out.",
                        .group = group_of(counter),
                        .counter = counter,
                        .value = stuck,
                        .labels = stuck_labels});
  }
}

void add_links(bool for_switches, std::vector<PortFamily>& families) {
  const std::string port = for_switches ? "port_" : "";
  families.push_back({.name = "info",
                      .help = "The name and LID of a device that is present.",
                      .group = Group::Links,
                      .has_port_label = false,
                      .value = device,
                      .labels = device_labels});
  families.push_back({.name = "uplink_info",
                      .help = "What the port is cabled to, or last was.",
                      .group = Group::Links,
                      .value = uplink,
                      .labels = uplink_labels});
  families.push_back({.name = "port_state",
                      .help = "1 down, 2 init, 3 armed, 4 active. A port never cabled has none.",
                      .group = Group::Links,
                      .value = state});
  families.push_back({.name = port + "rate_bytes_per_second",
                      .help = "The link's data rate in one direction.",
                      .group = Group::Links,
                      .has_port_label = for_switches,
                      .value = link_rate<&LinkRate::data_bytes_per_second>});
  families.push_back({.name = port + "raw_rate_bytes_per_second",
                      .help = "The link's signalling rate in one direction.",
                      .group = Group::Links,
                      .has_port_label = for_switches,
                      .value = link_rate<&LinkRate::signalling_bytes_per_second>});
}

}  // namespace

std::string_view name_prefix(bool for_switches) {
  return for_switches ? "infiniband_switch_" : "infiniband_hca_";
}

std::vector<PortFamily> port_families(const Selection& selection) {
  std::vector<PortFamily> chosen;
  for (const bool for_switches : {true, false}) {
    if (!selection.has_kind(for_switches)) continue;
    std::vector<PortFamily> families;
    add_counters(families);
    add_links(for_switches, families);
    for (PortFamily& family : families) {
      if (!selection.has(family.group)) continue;
      family.name.insert(0, name_prefix(for_switches));
      family.for_switches = for_switches;
      chosen.push_back(std::move(family));
    }
  }
  return chosen;
}

}  // namespace perfmgr::metrics
