#include "perfmgr/sim/pma_agent.h"

namespace perfmgr::sim {
namespace {

using enum Counter;

constexpr uint32_t kGsiQueuePair = 1;
constexpr uint32_t kGsiKey = 0x80010000;
constexpr uint32_t kRedirectQueuePair = 0x2A;
constexpr uint32_t kRedirectKey = 0x1234ABCD;
constexpr auto kBasicTraffic = CounterSet::range(XmitBytes, RcvPackets);

uint16_t capabilities(Hardware hardware) {
  switch (hardware) {
    case Hardware::NoIetf:
      return 0x1400;
    case Hardware::Extended:
      return 0x5A00;
    case Hardware::Modern:
      return 0xD200;
    case Hardware::HostDriver:
      return 0x0200;
    default:
      return 0;
  }
}

CounterSet narrow_counters(Hardware hardware) {
  const CounterSet always = kErrorCounters - CounterSet{Qp1Dropped};
  switch (hardware) {
    case Hardware::HostDriver:
      return always;
    case Hardware::Legacy:
      return always | kBasicTraffic;
    case Hardware::Modern:
      return kErrorCounters | kBasicTraffic | CounterSet{XmitWait};
    default:
      return always | kBasicTraffic | CounterSet{XmitWait};
  }
}

bool uses_rs_fec(const Device& device, const Socket& socket) {
  constexpr uint16_t kRsFecCounters = 0x4000;
  return (capabilities(device.hardware) & kRsFecCounters) != 0 && socket.rate.speed >= Speed::EDR;
}

bool is_optional(PmaAttribute attribute) {
  return attribute != PmaAttribute::ClassPortInfo && attribute != PmaAttribute::PortCounters &&
         attribute != PmaAttribute::PortCountersExtended;
}

void put_class_port_info(const Device& device, uint8_t* data) {
  constexpr unsigned kAdditionalCounters = 2;
  constexpr unsigned kResponseTime = 18;
  data[0] = data[1] = 1;
  put<2>(data + 2, capabilities(device.hardware));
  put<4>(data + 4,
         (device.hardware == Hardware::Modern ? kAdditionalCounters << 5 : 0) | kResponseTime);
}

void put_redirection(const Socket& socket, Redirect kind, uint8_t* data) {
  data[0] = data[1] = 1;
  put<8>(data + 8, 0xFE80000000000000);
  put<8>(data + 16, raw(socket.guid));
  put<2>(data + 28, kind == Redirect::GidOnly ? 0 : raw(socket.lid));
  put<2>(data + 30, 0xFFFF);
  put<3>(data + 33, kRedirectQueuePair);
  put<4>(data + 36, kRedirectKey);
}

void put_narrow(const Counts& shown, CounterSet carried, uint8_t* data) {
  const auto value = [&](Counter counter) { return carried.has(counter) ? shown[counter] : 0; };
  const auto nibble = [&](Counter counter) { return std::min<uint64_t>(value(counter), 15); };
  put<2>(data + 4, value(SymbolErrors));
  put<1>(data + 6, value(LinkErrorRecoveries));
  put<1>(data + 7, value(LinkDowned));
  put<2>(data + 8, value(RcvErrors));
  put<2>(data + 10, value(RcvRemotePhysicalErrors));
  put<2>(data + 12, value(RcvSwitchRelayErrors));
  put<2>(data + 14, value(XmitDiscards));
  put<1>(data + 16, value(XmitConstraintErrors));
  put<1>(data + 17, value(RcvConstraintErrors));
  put<1>(data + 19, nibble(LocalLinkIntegrityErrors) << 4 | nibble(ExcessiveBufferOverruns));
  put<2>(data + 20, value(Qp1Dropped));
  put<2>(data + 22, value(Vl15Dropped));
  put<4>(data + 24, value(XmitBytes));
  put<4>(data + 28, value(RcvBytes));
  put<4>(data + 32, value(XmitPackets));
  put<4>(data + 36, value(RcvPackets));
  put<4>(data + 40, value(XmitWait));
}

void put_wide(const Counts& shown, CounterSet carried, uint8_t* data) {
  // The fields follow Counter as far as VL15Dropped.
  for (const Counter counter : carried - CounterSet{Qp1Dropped, XmitWait}) {
    put<8>(data + 8 + 8 * index(counter), shown[counter]);
  }
  if (carried.has(XmitWait)) put<8>(data + 168, shown[XmitWait]);
  if (carried.has(Qp1Dropped)) put<8>(data + 176, shown[Qp1Dropped]);
}

}  // namespace

CounterSet wide_counters(Hardware hardware) {
  if (hardware == Hardware::Legacy) return {};
  if (hardware == Hardware::NoIetf) return kBasicTraffic;
  return hardware == Hardware::Modern ? kSweptCounters : kTrafficCounters;
}

bool PmaAgent::answer(const mad::Mad& request, const mad::Address& to, Index arrival,
                      const ReplyFaults& faults, mad::Mad& reply, TrueCounts& truth) const {
  const bool usual = to.qp == kGsiQueuePair && to.q_key == kGsiKey;
  const bool redirected =
      faults.redirect != Redirect::None && to.qp == kRedirectQueuePair && to.q_key == kRedirectKey;
  if (faults.silent_pma || !(usual || redirected)) return false;

  begin_reply(request, reply);
  uint8_t* data = &reply[kAttributeOffset];
  const auto attribute = PmaAttribute{attribute_of(request)};
  Status status = check_header(request);
  if (faults.redirect == Redirect::Loop || (faults.redirect != Redirect::None && usual)) {
    put_redirection(network_.sockets[arrival], faults.redirect, data);
    status = Status::Redirected;
  } else if (faults.lacks_optional && is_optional(attribute)) {
    status = Status::BadAttribute;
  } else if (status == Status::Good) {
    status = get(attribute, request[kAttributeOffset + 1], arrival, data, truth);
    if (faults.glitch && attribute == PmaAttribute::PortCountersExtended) {
      put<8>(data + 96, -uint64_t{40});
    }
  }
  set_status(reply, status);
  return status != Status::BadAttribute || !faults.unsupported_is_silence;
}

Status PmaAgent::get(PmaAttribute attribute, uint8_t port_select, Index arrival, uint8_t* data,
                     TrueCounts& truth) const {
  const Device& device = network_.owner(arrival);
  if (attribute == PmaAttribute::ClassPortInfo) {
    put_class_port_info(device, data);
    return Status::Good;
  }
  // The driver looks at neither PortSelect nor, but for one, the attribute.
  if (device.hardware == Hardware::HostDriver) {
    put_counters(attribute, arrival, data, truth);
    if (is_optional(attribute)) truth.socket = kNone;
    return Status::Good;
  }
  if (attribute == PmaAttribute::PortCountersExtended && device.hardware == Hardware::Legacy) {
    return Status::BadAttribute;
  }
  const bool any_port = attribute == PmaAttribute::PortSamplesControl && port_select == 0;
  const Index socket = any_port ? arrival : device.socket(port_select);
  if (socket == kNone) {
    // A switch's management port exists, and counts nothing here.
    return port_select == 0 && device.node.is_switch() ? Status::Good : Status::BadField;
  }
  if (attribute != PmaAttribute::PortSamplesControl) data[1] = port_select;
  if (is_optional(attribute)) return put_optional(attribute, socket, data);
  put_counters(attribute, socket, data, truth);
  return Status::Good;
}

void PmaAgent::put_counters(PmaAttribute attribute, Index socket, uint8_t* data,
                            TrueCounts& truth) const {
  const Hardware hardware = network_.owner(socket).hardware;
  const bool wide = attribute == PmaAttribute::PortCountersExtended;
  truth.socket = socket;
  truth.audit.present = wide ? wide_counters(hardware) : narrow_counters(hardware);
  truth.audit.totals = bank_.totals(socket);
  const Counts shown = bank_.since_cleared(socket, truth.audit.totals);
  CounterSet dead;
  if (network_.owner(socket).dead_wide_errors) dead = {SymbolErrors, LinkDowned};
  if (wide) truth.audit.present = truth.audit.present - dead;
  (wide ? put_wide : put_narrow)(shown, truth.audit.present, data);
  if (!wide) truth.audit.present = truth.audit.present - (wide_counters(hardware) - dead);
}

template <size_t Bytes>
void PmaAgent::put_run(Index socket, Counter first, size_t count, uint8_t* at) const {
  for (size_t i = 0; i < count; ++i) {
    put<Bytes>(at + Bytes * i, bank_.since_cleared(socket, Counter(index(first) + i)));
  }
}

Status PmaAgent::put_optional(PmaAttribute attribute, Index socket, uint8_t* data) const {
  using enum PmaAttribute;
  const Hardware hardware = network_.owner(socket).hardware;
  const bool beyond_basics = hardware != Hardware::Legacy;
  const bool congestion = beyond_basics && hardware != Hardware::NoIetf;
  if (attribute == PortRcvErrorDetails) {
    put_run<2>(socket, RcvLocalPhysicalErrors, 6, data + 4);
  } else if (attribute == PortXmitDiscardDetails) {
    put_run<2>(socket, InactiveDiscards, 4, data + 4);
  } else if (attribute == PortSamplesControl && beyond_basics) {
    data[2] = network_.wait_tick(socket).tick;
  } else if (attribute == PortExtendedSpeedsCounters && beyond_basics) {
    put_fec(socket, data);
  } else if (attribute == PortVlXmitWaitCounters && congestion) {
    put_run<2>(socket, Vl0XmitWait, 16, data + 4);
  } else if (attribute == PortRcvConCtrl && congestion) {
    put_run<4>(socket, RcvFecn, 2, data + 4);
  } else if (attribute == PortXmitConCtrl && congestion) {
    put_run<4>(socket, XmitTimeCongested, 1, data + 4);
  } else {
    return Status::BadAttribute;
  }
  return Status::Good;
}

// What is counted for each lane is all on the first two.
void PmaAgent::put_fec(Index socket, uint8_t* data) const {
  const uint64_t corrected = bank_.since_cleared(socket, FecCorrectedBlocks);
  const uint64_t uncorrectable = bank_.since_cleared(socket, FecUncorrectableBlocks);
  const auto put_lanes = [&](size_t offset, uint64_t count) {
    put<4>(data + offset, count - count / 2);
    put<4>(data + offset + 4, count / 2);
  };
  if (!uses_rs_fec(network_.owner(socket), network_.sockets[socket])) {
    put_lanes(44, corrected);
    put_lanes(92, uncorrectable);
    return;
  }
  const uint64_t symbols = corrected + corrected / 2;
  put_lanes(44, symbols);
  put<4>(data + 140, corrected);
  put<4>(data + 144, uncorrectable);
  put<4>(data + 148, symbols);
}

}  // namespace perfmgr::sim
