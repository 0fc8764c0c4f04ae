#include "perfmgr/mad/attributes.h"

#include <algorithm>
#include <boost/endian/conversion.hpp>

#include "fabric/counter_table.h"

namespace perfmgr::mad {
namespace {

using namespace boost::endian;

constexpr uint16_t kExtendedWidth = 0x0200;
constexpr uint16_t kExtendedWidthNoIetf = 0x0400;
constexpr uint16_t kXmitWait = 0x1000;
constexpr uint16_t kRsFec = 0x4000;
constexpr uint16_t kQp1Dropped = 0x8000;
constexpr uint32_t kAdditionalExtended = 0x2;  // in CapabilityMask2

constexpr auto kBasicTraffic = CounterSet::range(Counter::XmitBytes, Counter::RcvPackets);

uint64_t read_field(PmaData data, const WireField& field) {
  const uint8_t* start = &data[field.first_bit / 8];
  if (field.bits == 64) return load_big_u64(start);
  return load_big_u32(start) >> (32 - field.bits - field.first_bit % 8) & field.ceiling();
}

// Without Reed-Solomon FEC, blocks are counted lane by lane.
CounterValue sum_lanes(Counter counter, PmaData data, size_t offset) {
  constexpr size_t kLanes = 12;
  CounterValue sum{counter};
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const uint32_t blocks = load_big_u32(&data[offset + 4 * lane]);
    sum.value += blocks;
    sum.at_ceiling |= blocks == UINT32_MAX;
  }
  return sum;
}

// The totals for the port exist only under Reed-Solomon FEC; otherwise their bytes are reserved.
// That spares an SMP for each port to ask for its FEC mode. With no count yet, both layouts read 0.
bool has_rs_fec_totals(PmaData data) {
  return std::ranges::any_of(data.subspan<140, 12>(), std::identity());
}

}  // namespace

Capabilities Capabilities::without_extended() const {
  Capabilities fewer = *this;
  fewer.narrow = (narrow | wide) - (kTrafficCounters - kBasicTraffic);
  fewer.wide = {};
  return fewer;
}

Capabilities Capabilities::for_errors() const {
  Capabilities fewer = *this;
  if (!narrow.empty()) fewer.wide = {};
  return fewer;
}

Capabilities decode_capabilities(PmaData class_port_info) {
  const uint16_t mask = load_big_u16(&class_port_info[2]);
  const uint32_t mask2 = load_big_u32(&class_port_info[4]) >> 5;  // RespTimeValue has the rest

  CounterSet others = kErrorCounters - CounterSet{Counter::Qp1Dropped};
  if (mask & kXmitWait) others.add(Counter::XmitWait);
  if (mask & kQp1Dropped) others.add(Counter::Qp1Dropped);

  Capabilities found{.rs_fec = (mask & kRsFec) != 0, .optional_attributes = mask != kExtendedWidth};
  if (mask & (kExtendedWidth | kExtendedWidthNoIetf)) {
    found.wide = mask & kExtendedWidth ? kTrafficCounters : kBasicTraffic;
    (mask2 & kAdditionalExtended ? found.wide : found.narrow) |= others;
  } else {
    found.narrow = kBasicTraffic | others;
  }
  return found;
}

std::optional<Address> decode_redirection(PmaData class_port_info) {
  const Address target{.lid = Lid{load_big_u16(&class_port_info[28])},
                       .qp = load_big_u24(&class_port_info[33]),
                       .q_key = load_big_u32(&class_port_info[36]),
                       .sl = static_cast<uint8_t>(class_port_info[25] >> 4),
                       .p_key = load_big_u16(&class_port_info[30])};
  if (!is_unicast(target.lid) || target.qp == 0) return {};
  return target;
}

void decode_counters(PmaAttribute attribute, PmaData data, CounterSet counters, Reading& reading) {
  const bool wide = attribute == PmaAttribute::PortCountersExtended;
  for (const Counter counter : counters) {
    const CounterInfo& row = kCounterTable[index(counter)];
    reading.values[counter] = read_field(data, wide ? row.wide : row.narrow);
  }
  reading.present |= counters;
  if (wide) reading.wide |= counters;
}

uint8_t decode_tick(PmaData port_samples_control) { return port_samples_control[2]; }

Lid decode_manager_lid(SmpData port_info) { return Lid{load_big_u16(&port_info[18])}; }

SlowReading decode_details(PmaAttribute attribute, PmaData data, bool may_be_rs_fec) {
  const bool fec = attribute == PmaAttribute::PortExtendedSpeedsCounters;
  if (fec && !(may_be_rs_fec && has_rs_fec_totals(data))) {
    return {.source = uint16_t(attribute),
            .counters = {sum_lanes(Counter::FecCorrectedBlocks, data, 44),
                         sum_lanes(Counter::FecUncorrectableBlocks, data, 92)}};
  }
  std::vector<CounterValue> values;
  for (size_t i = kSweptCount; i < kCounterCount; ++i) {
    const WireField& field = kCounterTable[i].narrow;
    if (field.attribute != attribute) continue;
    const uint64_t value = read_field(data, field);
    values.push_back({static_cast<Counter>(i), value == field.ceiling(), value});
  }
  return {.source = uint16_t(attribute),
          .layout = fec ? kRsFecLayout : uint8_t{0},
          .counters = std::move(values)};
}

}  // namespace perfmgr::mad
