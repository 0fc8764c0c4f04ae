#include "tests/rig/overlay/agent.h"

#include <infiniband/mad.h>

#include <algorithm>
#include <cstring>

namespace rig {
namespace {

struct NarrowField {
  Counter counter;
  MAD_FIELDS id;
  int bits;
  int select_bit;  // from 16, in CounterSelect2
};
constexpr NarrowField kNarrow[] = {
    {Symbol, IB_PC_ERR_SYM_F, 16, 0},         {Recovers, IB_PC_LINK_RECOVERS_F, 8, 1},
    {Downed, IB_PC_LINK_DOWNED_F, 8, 2},      {RcvErr, IB_PC_ERR_RCV_F, 16, 3},
    {RemotePhys, IB_PC_ERR_PHYSRCV_F, 16, 4}, {Relay, IB_PC_ERR_SWITCH_REL_F, 16, 5},
    {Discards, IB_PC_XMT_DISCARDS_F, 16, 6},  {XmitConstr, IB_PC_ERR_XMTCONSTR_F, 8, 7},
    {RcvConstr, IB_PC_ERR_RCVCONSTR_F, 8, 8}, {Integrity, IB_PC_ERR_LOCALINTEG_F, 4, 9},
    {Overrun, IB_PC_ERR_EXCESS_OVR_F, 4, 10}, {Vl15, IB_PC_VL15_DROPPED_F, 16, 11},
    {XmitData, IB_PC_XMT_BYTES_F, 32, 12},    {RcvData, IB_PC_RCV_BYTES_F, 32, 13},
    {XmitPkts, IB_PC_XMT_PKTS_F, 32, 14},     {RcvPkts, IB_PC_RCV_PKTS_F, 32, 15},
    {XmitWait, IB_PC_XMT_WAIT_F, 32, 16},     {Qp1, IB_PC_QP1_DROP_F, 16, 17}};

// With all errors, counts per second: a pace of its own for each, so that no two can be confused.
constexpr std::pair<Counter, double> kErrorPace[] = {
    {Symbol, 97},   {Recovers, 3},  {Downed, 2},     {RcvErr, 61},   {RemotePhys, 43},
    {Relay, 29},    {Discards, 19}, {XmitConstr, 5}, {RcvConstr, 7}, {Integrity, 0.7},
    {Overrun, 1.3}, {Vl15, 13},     {Qp1, 151}};

constexpr int kDataAt = 64, kAllPorts = 0xff;
constexpr uint8_t kUnsupported = 0x0c;

Counters true_counts(const Agent::Port& port, double seconds, bool all_errors) {
  if (!port.out) return {};
  const auto out = port.out->at(seconds), in = port.in->at(seconds);
  Counters counts{out.words,
                  in.words,
                  out.packets,
                  in.packets,
                  out.packets - out.multicast,
                  in.packets - in.multicast,
                  out.multicast,
                  in.multicast};
  counts[XmitWait] = out.wait;
  counts[Discards] = out.discards;
  counts[Symbol] = in.symbol;
  counts[RcvErr] = in.rcv_errors;
  if (!all_errors) return counts;
  for (const auto& [counter, pace] : kErrorPace) counts[counter] += uint64_t(seconds * pace);
  return counts;
}

void clear_selected(const Packet& request, bool wide, const Counters& now, Counters& zero) {
  const uint8_t* asked = request.mad + kDataAt;
  const uint64_t select2 = wide ? asked[6] << 8 | asked[7] : asked[18];
  const uint64_t select = uint64_t(asked[2] << 8 | asked[3]) | select2 << 16;
  for (const NarrowField& field : kNarrow) {
    if (!wide && select >> field.select_bit & 1) zero[field.counter] = now[field.counter];
  }
  for (int i = 0; wide && i < kCounters; ++i) {
    if (select >> (i < Symbol ? i : i - Symbol + 16) & 1) zero[i] = now[i];
  }
}

void put_capabilities(const Agent& agent, uint8_t* data) {
  const unsigned mask = agent.hardware == Hardware::Legacy ? 0 : agent.is_switch ? 0x5200 : 0x5a00;
  mad_set_field(data, 0, IB_CPI_CAPMASK_F,
                mask | (agent.is_switch ? 0x100 : 0) | (agent.all_errors ? 0x8000 : 0));
  mad_set_field(data, 0, IB_CPI_CAPMASK2_F, agent.hardware == Hardware::Modern ? 2 : 0);
}

void put_wide(const Counters& shown, Hardware hardware, uint8_t* data) {
  for (int i = 0; i < (hardware == Hardware::Modern ? kCounters : Symbol); ++i) {
    const int field = i < Symbol ? IB_PC_EXT_XMT_BYTES_F + i : IB_PC_EXT_ERR_SYM_F + i - Symbol;
    mad_set_field64(data, 0, MAD_FIELDS(field), shown[i]);
  }
}

void put_narrow(const Counters& shown, Hardware hardware, uint8_t* data) {
  for (const NarrowField& field : kNarrow) {
    const auto value = uint32_t(std::min<uint64_t>(shown[field.counter], (1ULL << field.bits) - 1));
    if (field.counter == Qp1) {  // libibmad misplaces this field
      data[20] = value >> 8;
      data[21] = value & 0xff;
    } else if (field.counter != XmitWait || hardware != Hardware::Legacy) {
      mad_set_field(data, 0, field.id, value);
    }
  }
}

}  // namespace

Counters Agent::answer(const Packet& request, Packet& reply, double seconds) {
  uint8_t* data = reply.mad + kDataAt;
  if (request.attribute() == CLASS_PORT_INFO) put_capabilities(*this, data);
  const bool wide = request.attribute() == IB_GSI_PORT_COUNTERS_EXT;
  if ((!wide && request.attribute() != IB_GSI_PORT_COUNTERS) || reply.has_error_status()) return {};
  memset(data + 4, 0, sizeof reply.mad - kDataAt - 4);
  if (wide && hardware == Hardware::Legacy) {
    reply.mad[5] = kUnsupported;
    return {};
  }
  Counters truth{}, shown{};
  const auto add = [&](Port& port) {
    const Counters now = true_counts(port, seconds, all_errors);
    Counters& zero = wide ? port.wide_zero : port.narrow_zero;
    if (request.method() == IB_MAD_METHOD_SET) clear_selected(request, wide, now, zero);
    for (int i = 0; i < kCounters; ++i) {
      truth[i] += now[i];
      shown[i] += now[i] - zero[i];
    }
  };
  if (request.port_select() == kAllPorts) {
    for (auto& entry : ports) add(entry.second);
  } else {
    add(ports[request.port_select()]);
  }
  if (wide && dead_wide_errors) shown[Symbol] = shown[Downed] = 0;
  (wide ? put_wide : put_narrow)(shown, hardware, data);
  return truth;
}

}  // namespace rig
