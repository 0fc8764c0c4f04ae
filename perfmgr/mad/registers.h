#pragma once

#include <optional>

#include "fabric/slow_reading.h"
#include "perfmgr/mad/mad.h"

// NVIDIA's vendor class: the Gets that read its registers, and the decoders of their replies.
// A decoder adds to a reading what the device measured, and leaves out what it did not.
namespace perfmgr::mad {

inline constexpr uint16_t kGeneralInfo = 0x17, kAccessRegister = 0x51;

// What can be asked for: a register, or one page or group of it. Readings are stored with its
// number as their source, so add at the end.
enum class Page : uint8_t {
  PortNumber,       // PLIB
  PortLabel,        // PLLP
  ModuleLanes,      // PMLP
  BitErrors,        // PPCNT, group 0x16
  Retransmissions,  // PPCNT, group 0x22
  Histogram,        // PPCNT, group 0x23
  HistogramBins,    // PPHCR
  LinkMode,         // PDDR, page 0
  Module,           // PDDR, page 3, with light in whole dBm
  ModuleInMicrowatts,
  LastDrop,     // PDDR, page 6
  Nameplate,    // MSGI
  Temperature,  // MTMP, of the ASIC
  Fans,         // MFCR
  FanAlarms,    // FORE
  FanSpeed,     // MFSM
};

// Makes `get` ask for the page. `index` is a local port, or for FanSpeed a tachometer.
void ask_for(Page page, uint8_t index, Get& get);

// Whether a request can change nothing. Some registers have bits that clear or reset on a Get too,
// so of the vendor class only GeneralInfo and the exact requests of ask_for pass.
bool only_reads(const Mad& request);

// The part of a register that one reply holds.
using RegisterData = std::span<const uint8_t, 220>;
inline RegisterData register_data(const Mad& reply) { return std::span(reply).subspan<36>(); }

// Of a reply to GeneralInfo.
bool announces_registers(const Mad& reply);
void decode_general_info(const Mad& reply, SlowReading& reading);

// The number by which MADs know a local port. 0 if it has none.
unsigned decode_port_number(RegisterData data);
void decode_port_label(RegisterData data, SlowReading& reading);

void decode_bit_errors(RegisterData data, SlowReading& reading);
void decode_retransmissions(RegisterData data, SlowReading& reading);
bool has_histogram(RegisterData bins);
void decode_histogram(RegisterData bins, RegisterData data, SlowReading& reading);
// As fec_mode_name gives it.
std::string_view decode_fec_mode(RegisterData link_mode);
// False if the port has had no drop.
bool decode_last_drop(RegisterData data, SlowReading& reading);

// Which of a module's eight lanes are a port's. Two ports may share one module.
struct ModuleLanes {
  uint8_t count = 0;
  std::array<uint8_t, 4> lanes{};
};
ModuleLanes decode_module_lanes(RegisterData data);

enum class LightUnit : uint8_t { Unknown, WholeDbm, Microwatts };

// Older firmware ignores the request for microwatts, which shows only in a module that has limits
// for its light: they read the same both ways.
bool has_light_limits(RegisterData module);
LightUnit find_light_unit(RegisterData module, RegisterData module_in_microwatts);
// `data` must be in that unit. Light and bias are given for `lanes` alone.
void decode_module(RegisterData data, LightUnit unit, ModuleLanes lanes, SlowReading& reading);

void decode_nameplate(RegisterData data, SlowReading& reading);
void decode_temperature(RegisterData data, SlowReading& reading);

// Sets of tachometers, a bit for each.
uint16_t decode_fans(RegisterData data);
uint16_t decode_fan_alarms(RegisterData data);
void decode_fan_speed(RegisterData data, unsigned fan, SlowReading& reading);
// To be called when the reading has every fan's speed.
void add_failed_fans(uint16_t alarms, SlowReading& reading);

}  // namespace perfmgr::mad
