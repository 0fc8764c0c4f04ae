#include <algorithm>

#include "discovery/dump.h"
#include "discovery/dump_records.h"
#include "discovery/smp_attributes.h"
#include "fabric/properties.h"
#include "perfmgr/import/parsers.h"

namespace perfmgr::imports {
namespace {

void add_node(const Row& row, Topology& topology) {
  const uint64_t type = row.required({"nodetype"}, 3);
  Node node{.guid = row.node(),
            .system_guid = Guid{row.number("systemimageguid").value_or(raw(row.node()))},
            .type = type == 2   ? NodeType::Switch
                    : type == 3 ? NodeType::Router
                                : NodeType::Adapter,
            .vendor_id = uint32_t(row.number("vendorid", UINT32_MAX).value_or(0)),
            .device_id = uint16_t(row.number("deviceid", UINT16_MAX).value_or(0)),
            .port_count = uint8_t(row.required({"numports"}, UINT8_MAX)),
            .description = std::string(row.text("nodedesc"))};
  node.type = discovery::classify(node);
  if (topology.node(node.guid)) {
    throw Error("the node {} is listed twice. Two devices may share that GUID.",
                to_string(node.guid));
  }
  // The first is where ibdiagnet ran.
  if (topology.nodes().empty()) {
    const uint64_t port = node.is_switch() ? 0 : row.number("localportnum", UINT8_MAX).value_or(1);
    topology.origin = {node.guid, uint8_t(port)};
  }
  topology.set_node(std::move(node));
}

Node& owner_of(PortKey port, Topology& topology) {
  Node* node = topology.node(port.node);
  if (!node) throw Error("the node {} is not in the table NODES.", to_string(port.node));
  if (port.number > node->port_count) {
    throw Error("{} has no port {}, only {}.", to_string(port.node), port.number, node->port_count);
  }
  return *node;
}

// ibdiagnet gives all speeds in one number, with a byte for each field of PortInfo.
RateChoices rates_in(const Row& row, std::string_view width, std::string_view speed) {
  const uint64_t speeds = row.number(speed).value_or(0);
  return discovery::decode_rate_bits({.width = row.number(width).value_or(0),
                                      .speed = speeds & 0xFF,
                                      .extended = speeds >> 8 & 0xFF,
                                      .extended2 = speeds >> 24 & 0xFF,
                                      .fdr10 = speeds >> 16 & 0xFF});
}

void read_ports(Tables& tables, Topology& topology) {
  std::unordered_map<Guid, std::pair<Lid, uint8_t>> switch_lids;
  tables.for_each_row("PORTS", [&](const Row& row) {
    const PortKey key = row.port();
    Node& node = owner_of(key, topology);
    const Lid lid = discovery::to_lid(row.number("lid"));
    const uint8_t lmc = discovery::to_lmc(row.number("lmc"));
    if (key.number == 0) {
      switch_lids[key.node] = {lid, lmc};
      return;
    }
    Port port{.number = key.number,
              .state = discovery::decode_port_state(row.number("portstate").value_or(0)),
              .lid = lid,
              .lmc = lmc,
              .guid = Guid{row.number("portguid").value_or(0)}};
    // With no state given, the table of links decides.
    const bool stateless = !row.number("portstate");
    if (stateless) port.state = PortState::Active;
    discovery::set_rates(port, rates_in(row, "linkwidthactv", "linkspeedactv"),
                         rates_in(row, "linkwidthsup", "linkspeedsup"),
                         rates_in(row, "linkwidthen", "linkspeeden"));
    if (stateless) port.state = PortState::Down;
    node.set_port(port);
  });
  for (const auto& [guid, lids] : switch_lids) {
    for (Port& port : topology.node(guid)->ports) std::tie(port.lid, port.lmc) = lids;
  }
}

void add_link(const Row& row, Topology& topology) {
  const PortKey first{Guid{row.required({"nodeguid1"})}, uint8_t(row.required({"portnum1"}, 255))};
  const PortKey second{Guid{row.required({"nodeguid2"})}, uint8_t(row.required({"portnum2"}, 255))};
  for (const auto& [near, far] : {std::pair(first, second), {second, first}}) {
    if (near.number == 0) throw Error("a cable cannot be in port 0.");
    Node& node = owner_of(near, topology);
    Port* port = node.port(near.number);
    if (!port) port = &node.set_port({.number = near.number});
    if (port->far_end && port->far_end != far) {
      throw Error("port {} of {} has two cables.", near.number, to_string(near.node));
    }
    port->far_end = far;
    if (!port->up()) port->state = PortState::Active;
  }
}

void read_managers(Tables& tables, Snapshot& snapshot) {
  if (!tables.has("SM_INFO")) return;
  snapshot.managers.emplace();
  tables.for_each_row("SM_INFO", [&](const Row& row) {
    const PortKey key = row.port();
    const Node& node = owner_of(key, snapshot.topology);
    const Port* port =
        node.is_switch() && !node.ports.empty() ? &node.ports[0] : node.port(key.number);
    const auto state = row.number("smstate");
    snapshot.managers->push_back({key, port ? port->lid : Lid{},
                                  state && *state <= uint64_t(ManagerState::Master)
                                      ? ManagerState(*state)
                                      : ManagerState::Unknown,
                                  uint8_t(row.number("priority", UINT8_MAX).value_or(0))});
  });
  std::ranges::sort(*snapshot.managers, {}, &SubnetManager::port);
}

}  // namespace

Parsed parse_db_csv(TextFile& file) {
  Tables tables(file);
  for (const std::string_view table : {"NODES", "PORTS", "LINKS"}) {
    if (tables.has(table)) continue;
    throw Error("{}:{}: the file ends without the table {}. Check that ibdiagnet finished.",
                file.name(), file.position().line, table);
  }
  Parsed parsed{.time = stamp_in_header(file.start())};
  tables.for_each_row("RUN_INFO", [&](const Row& row) {
    if (row.text("date").empty()) return;
    parsed.time = parse_stamp(row.text("date"));
    if (!parsed.time) throw Error("the date is not like 2026-11-03 08:15:00 UTC +0000.");
  });
  Topology& topology = parsed.snapshot.topology;
  tables.for_each_row("NODES", [&](const Row& row) { add_node(row, topology); });
  if (topology.nodes().empty()) {
    throw Error("{}:{}: the table NODES is empty.", file.name(), file.position().line);
  }
  read_ports(tables, topology);
  tables.for_each_row("LINKS", [&](const Row& row) { add_link(row, topology); });
  read_managers(tables, parsed.snapshot);
  read_counters(tables, parsed.snapshot);
  read_hardware(tables, parsed);
  return parsed;
}

Parsed parse_topology(TextFile& file) {
  discovery::LabelledDump dump =
      discovery::parse_labelled_dump(file.whole(discovery::kLargestDump), file.name());
  if (dump.topology.nodes().empty()) {
    throw Error(
        "{} is none of the files that can be imported: ibdiagnet's db_csv and cables, the output "
        "of ibnetdiscover without -l, and forwarding tables. Unpack it if it is an archive.",
        file.name());
  }
  Parsed parsed{{std::move(dump.topology)}, stamp_in_header(file.start())};
  for (auto& [port, label] : dump.labels) {
    parsed.snapshot.set(port, Property::PortLabel, std::move(label));
  }
  return parsed;
}

}  // namespace perfmgr::imports
