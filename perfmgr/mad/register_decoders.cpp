#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cmath>

#include "base/text.h"
#include "fabric/phy.h"
#include "fabric/properties.h"
#include "perfmgr/mad/registers.h"

// Offsets are bytes from the start of the register. tests/integration/test_registers.py holds them
// to mstflint's tables and to what its tools show.
namespace perfmgr::mad {
namespace {

using Data = std::span<const uint8_t>;

uint16_t u16(Data data, size_t at) { return boost::endian::load_big_u16(&data[at]); }
int16_t s16(Data data, size_t at) { return boost::endian::load_big_s16(&data[at]); }
uint32_t u32(Data data, size_t at) { return boost::endian::load_big_u32(&data[at]); }
uint64_t u64(Data data, size_t at) { return boost::endian::load_big_u64(&data[at]); }

// Text is padded with spaces or zeros on either side, and memory that was never written reads 0xFF.
PropertyContent text_in(Data data, size_t at, size_t size) {
  std::string_view bytes(reinterpret_cast<const char*>(&data[at]), size);
  bytes.remove_prefix(std::min(size, bytes.find_first_not_of(std::string_view("\0\xFF", 2))));
  const std::string text(trim(printable(bytes.substr(0, bytes.find('\0')))));
  return text.empty() ? PropertyContent() : PropertyContent(text);
}

PropertyContent text_or_nothing(std::string_view text) {
  return text.empty() ? PropertyContent() : PropertyContent(std::string(text));
}

void add(SlowReading& reading, Property property, PropertyContent value) {
  reading.properties.push_back({property, std::move(value)});
}

void add(SlowReading& reading, Gauge gauge, double units) {
  reading.gauges.push_back(gauge_value(gauge, units));
}

CounterValue count(Counter counter, uint64_t value) {
  return {counter, value == UINT64_MAX, value};
}

// The module's page of PDDR.
enum ModuleOffset : size_t {
  kTechnology = 8,
  kType = 12,
  kLength = 13,
  kFormFactor = 14,
  kVendor = 28,
  kPart = 44,
  kRevision = 60,
  kFirmware = 64,
  kSerial = 68,
  kTemperature = 84,
  kRxPower = 88,
  kTxPower = 104,
  kBias = 120,
  kTemperatureLimits = 136,
  kRxPowerLimits = 144,
  kTxPowerLimits = 148,
  kBiasLimits = 152,
  kBiasFactor = 162,
  kMeasured = 166,
};

bool follows_cmis(Data module) {
  constexpr uint8_t kFormFactors[] = {5, 6, 7, 8, 10};
  return std::ranges::count(kFormFactors, module[kFormFactor]) > 0;
}

std::string_view medium_of(Data module) {
  // SFF-8636 and CMIS number the transmitter's technologies alike.
  const unsigned technology = follows_cmis(module) ? module[kTechnology] : module[kTechnology] >> 4;
  switch (module[kType] >> 4) {
    case 1:
      return technology >= 10 && technology <= 15 ? kActiveCopper : kActiveOptical;
    case 2:
      return kTransceiver;
    case 3:
      return kPassiveCopper;
    case 4:
      return kUnplugged;
    default:
      return {};
  }
}

PropertyContent length_of(Data module) {
  constexpr int kDecimetres[] = {1, 10, 100, 1000};
  const uint8_t coded = module[kLength];
  const double metres =
      follows_cmis(module) ? (coded & 63) * kDecimetres[coded >> 6] / 10.0 : coded;
  return metres > 0 ? PropertyContent(metres) : PropertyContent();
}

PropertyContent module_firmware_of(Data module) {
  if (u32(module, kFirmware) == 0) return {};
  return fmt::format("{}.{}.{}", module[kFirmware], module[kFirmware + 1],
                     u16(module, kFirmware + 2));
}

// One of the quantities that a module may measure.
struct Sensor {
  Gauge gauge;
  Property low, high;
  size_t values_at, limits_at;
  unsigned bit;  // at kMeasured
};

// `convert` gives a field in the gauge's unit, or nothing where it stands for no measurement.
template <typename Convert>
void add_sensor(Data module, const Sensor& sensor, Data lanes, Convert convert,
                SlowReading& reading) {
  // Older firmware does not say what is measured.
  const bool measured = module[kMeasured] == 0 || (module[kMeasured] >> sensor.bit & 1);
  const auto high = convert(u16(module, sensor.limits_at));
  const auto low = convert(u16(module, sensor.limits_at + 2));
  const bool limited = measured && high && (!low || *low < *high);
  const auto limit = [&](std::optional<double> value) {
    return limited && value ? PropertyContent(std::round(*value * 100) / 100) : PropertyContent();
  };
  add(reading, sensor.low, limit(low));
  add(reading, sensor.high, limit(high));
  for (unsigned i = 0; measured && i < lanes.size(); ++i) {
    const auto value = convert(u16(module, sensor.values_at + 2 * size_t{lanes[i]}));
    if (value) add(reading, nth(sensor.gauge, i), *value);
  }
}

void add_measurements(Data module, LightUnit unit, Data lanes, SlowReading& reading) {
  using enum Property;
  using Value = std::optional<double>;
  constexpr uint8_t kOnlyLane[] = {0};
  // 0 C is a usual low limit, but as a reading it means that there is none.
  const Data thermometers = u16(module, kTemperature) ? kOnlyLane : Data();
  add_sensor(
      module,
      {Gauge::ModuleTemperature, ModuleTemperatureLow, ModuleTemperatureHigh, kTemperature,
       kTemperatureLimits, 0},
      thermometers, [](uint16_t field) { return Value(int16_t(field) / 256.0); }, reading);

  // In whole dBm, 0 is a healthy level too. Only the limits then show that light is measured.
  constexpr int kDarkDbm = -40;
  for (const Sensor& sensor :
       {Sensor{Gauge::RxPower1, RxPowerLow, RxPowerHigh, kRxPower, kRxPowerLimits, 3},
        Sensor{Gauge::TxPower1, TxPowerLow, TxPowerHigh, kTxPower, kTxPowerLimits, 2}}) {
    const bool whole_dbm = unit == LightUnit::WholeDbm && u32(module, sensor.limits_at) != 0;
    const auto dbm = [&](uint16_t field) -> Value {
      if (whole_dbm && int16_t(field) > kDarkDbm) return int16_t(field);
      if (unit == LightUnit::Microwatts && field != 0) return 10 * std::log10(field / 1000.0);
      return {};
    };
    add_sensor(module, sensor, lanes, dbm, reading);
  }

  const double milliamperes = 0.002 * (1 << (module[kBiasFactor] >> 2 & 3));
  add_sensor(
      module, {Gauge::LaserBias1, LaserBiasLow, LaserBiasHigh, kBias, kBiasLimits, 4}, lanes,
      [&](uint16_t field) { return field ? Value(field * milliamperes) : Value(); }, reading);
}

}  // namespace

bool announces_registers(const Mad& reply) { return u32(reply, 32 + 128) & 0x00100000; }

void decode_general_info(const Mad& reply, SlowReading& reading) {
  const Data data = Data(reply).subspan(32);
  std::array<uint32_t, 3> version{u32(data, 68), u32(data, 72), u32(data, 76)};
  if (version == decltype(version){}) version = {data[33], data[34], data[35]};
  if (version != decltype(version){}) {
    add(reading, Property::Firmware,
        fmt::format("{}.{}.{:04}", version[0], version[1], version[2]));
  }
  add(reading, Property::Psid, text_in(data, 48, 16));
  if (const uint32_t uptime = u32(data, 28)) add(reading, Gauge::Uptime, uptime);
}

unsigned decode_port_number(RegisterData data) { return u16(data, 2) & 0x3FF; }

void decode_port_label(RegisterData data, SlowReading& reading) {
  const unsigned cage = u16(data, 2) & 0x3FF, in_cage = data[6] & 15;
  const bool split = data[5] & 15;
  if (cage == 0) return;
  const bool plain = cage == reading.subject.number && in_cage == 0 && !split;
  std::string label = fmt::format("{}{}", plain ? "" : "1/", cage);
  if (in_cage) label += fmt::format("/{}", in_cage);
  if (split) label += fmt::format("/{}", (data[7] & 15) + 1);
  add(reading, Property::PortLabel, std::move(label));
}

void decode_bit_errors(RegisterData data, SlowReading& reading) {
  if (u64(data, 16) == 0) return;
  uint64_t raw = 0;
  for (size_t lane = 0; lane < 8; ++lane) {
    if (__builtin_add_overflow(raw, u64(data, 40 + 8 * lane), &raw)) raw = UINT64_MAX;
  }
  // On EDR devices mlxlink takes the symbol errors for the effective ones, which include them.
  const uint64_t symbol = u64(data, 24), effective = u64(data, 132) ? u64(data, 132) : symbol;
  reading.counters = {count(Counter::RcvBits, u64(data, 16)), count(Counter::RawBitErrors, raw),
                      count(Counter::EffectiveBitErrors, effective),
                      count(Counter::PhySymbolErrors, symbol)};
}

void decode_retransmissions(RegisterData data, SlowReading& reading) {
  if (u64(data, 8) == 0) return;
  reading.counters = {count(Counter::RcvCodewords, u64(data, 8)),
                      count(Counter::RejectedCodewords, u64(data, 16)),
                      count(Counter::ResentCodewords, u64(data, 40))};
}

bool has_histogram(RegisterData bins) { return bins[0] >> 4 >= 1 && bins[0] >> 4 <= 3; }

void decode_histogram(RegisterData bins, RegisterData data, SlowReading& reading) {
  constexpr size_t kMostBins = 16, kMostErrors = 15;
  std::vector<CounterValue> counters;
  for (size_t bin = 0; bin < std::min<size_t>(bins[5], kMostBins); ++bin) {
    const size_t errors = bins[17 + 4 * bin] & 63;
    const auto counter = Counter(index(Counter::FecBlocksWith0Errors) + errors);
    // Bins that the link's code has no use for may follow, with a range of 0.
    if (errors > kMostErrors || (bin > 0 && counter <= counters.back().counter)) break;
    counters.push_back(count(counter, u64(data, 8 + 8 * bin)));
  }
  if (std::ranges::none_of(counters, &CounterValue::value)) return;
  reading.layout = bins[0] >> 4;
  reading.counters = std::move(counters);
}

std::string_view decode_fec_mode(RegisterData link_mode) {
  return fec_mode_name(u16(link_mode, 36));
}

bool decode_last_drop(RegisterData data, SlowReading& reading) {
  constexpr unsigned kOfFarEnd = 100;
  const unsigned overall = data[23] ? data[23] : data[15], blame = data[11] & 15;
  if (overall == 0) return false;
  const unsigned number = overall % kOfFarEnd;
  std::string reason(drop_reason_name(number ? number : 1));
  if (reason.empty()) reason = fmt::format("reason {}", number);
  add(reading, Property::DropReason, overall >= kOfFarEnd ? "far end: " + reason : reason);
  add(reading, Property::DropBlame,
      text_or_nothing(blame == 1   ? kThisEnd
                      : blame == 2 ? kFarEnd
                                   : ""));
  return true;
}

ModuleLanes decode_module_lanes(RegisterData data) {
  const bool crossed = data[0] >> 7;  // it sends and receives on different lanes
  ModuleLanes found{std::min<uint8_t>(data[3], kModuleLanes)};
  for (size_t i = 0; i < found.count; ++i) found.lanes[i] = data[(crossed ? 4 : 5) + 4 * i] & 7;
  return found;
}

bool has_light_limits(RegisterData module) { return u64(module, kRxPowerLimits) != 0; }

LightUnit find_light_unit(RegisterData module, RegisterData module_in_microwatts) {
  if (!has_light_limits(module) || !has_light_limits(module_in_microwatts) ||
      text_in(module, kSerial, 16) != text_in(module_in_microwatts, kSerial, 16)) {
    return LightUnit::Unknown;
  }
  return u64(module, kRxPowerLimits) == u64(module_in_microwatts, kRxPowerLimits)
             ? LightUnit::WholeDbm
             : LightUnit::Microwatts;
}

void decode_module(RegisterData data, LightUnit unit, ModuleLanes lanes, SlowReading& reading) {
  static constexpr std::array<uint8_t, RegisterData::extent> kBlank{};
  const std::string_view medium = medium_of(data);
  // A module that is starting up, or that could not be read this time, has not changed.
  if (medium.empty() && text_in(data, kSerial, 16) == PropertyContent()) return;
  const Data module = medium == kUnplugged ? Data(kBlank) : Data(data);
  reading.properties.reserve(15);
  add(reading, Property::CableMedium, text_or_nothing(medium));
  add(reading, Property::CableLength, length_of(module));
  add(reading, Property::ModuleVendor, text_in(module, kVendor, 16));
  add(reading, Property::ModulePart, text_in(module, kPart, 16));
  add(reading, Property::ModuleRevision, text_in(module, kRevision, 4));
  add(reading, Property::ModuleSerial, text_in(module, kSerial, 16));
  add(reading, Property::ModuleFirmware, module_firmware_of(module));
  add_measurements(medium == kPassiveCopper ? Data(kBlank) : module, unit,
                   Data(lanes.lanes).first(lanes.count), reading);
}

void decode_nameplate(RegisterData data, SlowReading& reading) {
  add(reading, Property::SerialNumber, text_in(data, 0, 24));
  add(reading, Property::PartNumber, text_in(data, 32, 20));
  add(reading, Property::Model, text_in(data, 64, 64));
}

void decode_temperature(RegisterData data, SlowReading& reading) {
  if (s16(data, 6) == 0) return;
  add(reading, Gauge::SwitchTemperature, s16(data, 6) / 8.0);
  add(reading, Property::SwitchTemperatureHigh,
      s16(data, 14) > 0 ? PropertyContent(s16(data, 14) / 8.0) : PropertyContent());
}

uint16_t decode_fans(RegisterData data) { return u16(data, 4); }

uint16_t decode_fan_alarms(RegisterData data) { return u16(data, 0) | u16(data, 4); }

void decode_fan_speed(RegisterData data, unsigned fan, SlowReading& reading) {
  add(reading, nth(Gauge::Fan0, fan), u16(data, 6));
}

void add_failed_fans(uint16_t alarms, SlowReading& reading) {
  // A managed switch's fans belong to its processor, and the ASIC may give 0 for them all.
  if (std::ranges::none_of(reading.gauges, &GaugeValue::value)) return reading.gauges.clear();
  std::vector<unsigned> failed;
  for (const GaugeValue& speed : reading.gauges) {
    const unsigned fan = info(speed.gauge).label_value;
    if (speed.value == 0 || (alarms >> fan & 1)) failed.push_back(fan);
  }
  add(reading, Gauge::FailedFans, double(failed.size()));
  add(reading, Property::FailedFanList, text_or_nothing(fmt::to_string(fmt::join(failed, ", "))));
}

}  // namespace perfmgr::mad
