#include "tests/health/trials/faults.h"

#include "fabric/forwarding.h"

namespace perfmgr::health::trials {
namespace {

using namespace std::chrono_literals;
using sim::Fabric;

template <Counter kCounter, uint64_t kLeast, uint64_t kMost>
void burst(Fabric& fabric, PortKey port, LinkRate, Dice& dice) {
  fabric.add(port, kCounter, dice.between(kLeast, kMost));
}

void retrain(Fabric& fabric, PortKey port, LinkRate rate) {
  fabric.link_down(port);
  fabric.set_rate(port, rate);
  fabric.link_up(port);
}

void gross_bit_errors(Fabric& fabric, PortKey port, LinkRate, Dice& dice) {
  fabric.set_bit_error_rate(port, dice.log_between(2e-10, 1e-7));
}

void faint_bit_errors(Fabric& fabric, PortKey port, LinkRate, Dice& dice) {
  fabric.set_bit_error_rate(port, dice.log_between(1e-13, 2e-12));
}

void cut(Fabric& fabric, PortKey port, LinkRate, Dice&) { fabric.link_down(port); }

void silence(Fabric& fabric, PortKey port, LinkRate, Dice&) {
  fabric.set_faults(port.node, sim::ReplyFaults{.silent_pma = true});
}

void hang(Fabric& fabric, PortKey port, LinkRate, Dice&) { fabric.set_hung(port.node, true); }

void on_ndr(Setup& setup) {
  setup.speed = Speed::NDR;
  setup.hardware = sim::Hardware::Modern;
  setup.interval = 1min;
}

void flap(Fabric& fabric, PortKey port, LinkRate, Dice& dice) {
  fabric.flap(port, 200, dice.between(0s, 20s), dice.between(30s, 20min));
}

void narrow(Fabric& fabric, PortKey port, LinkRate rate, Dice& dice) {
  retrain(fabric, port, {uint8_t(dice.between(1, 2)), rate.speed});
}

void slow(Fabric& fabric, PortKey port, LinkRate rate, Dice& dice) {
  retrain(fabric, port, {rate.lanes, Speed(dice.between(1, uint64_t(rate.speed) - 1))});
}

// The port by which some other host's packets for the adapter are sent to the adapter's switch.
PortKey last_trunk(Fabric& fabric, PortKey adapter) {
  const Topology topology = fabric.scan();
  for (const Node& node : topology.nodes()) {
    if (node.is_switch()) continue;
    const std::vector<PortKey> route = fabric.route({node.guid, 1}, adapter);
    if (route.size() > 2) return route[route.size() - 2];
  }
  return {};
}

void black_hole(Fabric& fabric, PortKey port, LinkRate, Dice&) {
  fabric.set_route(last_trunk(fabric, port).node, port, kNoRoute);
}

void loop(Fabric& fabric, PortKey port, LinkRate, Dice&) {
  const PortKey back = *fabric.scan().port(last_trunk(fabric, port))->far_end;
  fabric.set_route(back.node, port, back.number);
}

}  // namespace

std::span<const Fault> faults() {
  using enum Counter;
  using enum Site;
  const std::vector bit_errors{Rule::BitErrorRate, Rule::ReceiveErrors, Rule::FecUncorrectable};
  static const std::vector<Fault> all{
      {"bit errors, 2e-10 to 1e-7", AnyPort, bit_errors, {}, gross_bit_errors},
      {"bit errors, 1e-13 to 2e-12", AnyPort, bit_errors, 6h, faint_bit_errors},
      {"receive errors", AnyPort, {Rule::ReceiveErrors}, {}, burst<RcvErrors, 10, 5000>},
      {"link recoveries", AnyPort, {Rule::LinkRecoveries}, {}, burst<LinkErrorRecoveries, 3, 40>},
      {"integrity errors",
       AnyPort,
       {Rule::LinkIntegrity},
       {},
       burst<LocalLinkIntegrityErrors, 1, 9>},
      {"buffer overruns",
       AnyPort,
       {Rule::BufferOverruns},
       {},
       burst<ExcessiveBufferOverruns, 1, 9>},
      {"discards", SwitchLink, {Rule::Discards}, {}, burst<XmitDiscards, 5000, 60'000>},
      {"constraint errors",
       AnyPort,
       {Rule::ConstraintErrors},
       {},
       burst<RcvConstraintErrors, 10, 99>},
      {"link down", SwitchLink, {Rule::LinkDown}, 1min, cut},
      {"flapping between switches", SwitchLink, {Rule::Flapping}, 1h, flap},
      {"flapping to a host", HostLink, {Rule::Flapping}, 90min, flap},
      {"narrower", AnyPort, {Rule::Degraded}, {}, narrow},
      {"slower between switches", SwitchLink, {Rule::Degraded}, {}, slow},
      {"slower to a host", HostLink, {Rule::Degraded}, 20min, slow},
      {"dead switch",
       Switch,
       {Rule::SwitchGone},
       {},
       [](Fabric& fabric, PortKey port, LinkRate, Dice&) { fabric.power_off(port.node); }},
      {"silent switch", Switch, {Rule::SwitchSilent}, 3min, silence},
      {"hung switch", Switch, {Rule::SwitchSilent, Rule::SwitchGone}, 3min, hang},
      {"dead rail", HostLink, {Rule::RailDown}, 1min, cut, [](Setup& setup) { setup.rails = 3; }},
      {"silent adapter", HostLink, {Rule::AdapterSilent}, 3min, silence},
      {"hung adapter", HostLink, {Rule::AdapterSilent}, 3min, hang},
      {"neighbour without NodeInfo",
       HostLink,
       {Rule::NeighbourSilent},
       12min,
       [](Fabric& fabric, PortKey port, LinkRate, Dice&) {
         fabric.flap(port, 1, 1min, 1min);
         fabric.set_hung(port.node, true);
       }},
      {"a drop a day",
       AnyPort,
       {Rule::Flapping},
       49h,
       [](Fabric& fabric, PortKey port, LinkRate, Dice& dice) {
         fabric.flap(port, 9, dice.between(0s, 20s), 24h);
       },
       [](Setup& setup) { setup.interval = 30min; }},
      {"NDR symbol errors, 2e-14 to 1e-13", AnyPort, bit_errors, 3h,
       [](Fabric& fabric, PortKey port, LinkRate, Dice& dice) {
         fabric.set_bit_error_rate(port, dice.log_between(2e-14, 1e-13));
       },
       on_ndr},
      {"NDR retransmissions, 2e-11 to 1e-9",
       AnyPort,
       {Rule::FecUncorrectable},
       2h,
       [](Fabric& fabric, PortKey port, LinkRate, Dice& dice) {
         fabric.set_retransmission_rate(port, dice.log_between(2e-11, 1e-9));
       },
       on_ndr},
      {"symbol errors on ConnectX-7",
       HostLink,
       {Rule::BitErrorRate},
       {},
       burst<SymbolErrors, 50, 5000>,
       [](Setup& setup) { setup.hardware = sim::Hardware::ConnectX7; }},
      {"no subnet manager",
       LocalPort,
       {Rule::NoManager},
       3min,
       [](Fabric& fabric, PortKey port, LinkRate, Dice&) { fabric.stop_manager(port); }},
      {"two subnet managers",
       HostLink,
       {Rule::TwoManagers},
       8min,
       [](Fabric& fabric, PortKey port, LinkRate, Dice&) { fabric.start_manager(port); }},
      {"link left in Init",
       AnyPort,
       {Rule::PortsInInit},
       3min,
       [](Fabric& fabric, PortKey port, LinkRate, Dice&) {
         fabric.set_neglected(port, true);
         fabric.flap(port, 1, 1s, 1s);
       }},
      {"black hole", HostLink, {Rule::Unroutable}, 5min, black_hole},
      {"routing loop", HostLink, {Rule::Unroutable}, 5min, loop},
      {"M_Key changed",
       LocalPort,
       {Rule::SmpsIgnored},
       8min,
       [](Fabric& fabric, PortKey, LinkRate, Dice&) { fabric.set_faults({.needs_m_key = true}); }},
  };
  return all;
}

}  // namespace perfmgr::health::trials
