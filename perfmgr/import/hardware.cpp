#include <charconv>
#include <cmath>
#include <set>

#include "base/csv.h"
#include "base/text.h"
#include "discovery/text_cursor.h"
#include "fabric/phy.h"
#include "fabric/properties.h"
#include "perfmgr/import/parsers.h"
#include "perfmgr/reports/cell_text.h"

// Modules, bit errors, firmware, temperatures and labels.
namespace perfmgr::imports {
namespace {

// A module's value by its column_key(), from a row of CABLE_INFO or a block of ibdiagnet2.cables.
using Fields = std::function<std::string_view(std::string_view)>;

// The number at the start of "58C" or "7.242 mA".
std::optional<double> leading_number(std::string_view text) {
  text = trim(text);
  double value = 0;
  const bool parsed =
      std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
  return parsed && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

// 0 is how a module says that it does not measure something.
std::optional<double> measured(std::string_view text) {
  const auto value = leading_number(text);
  return value == 0.0 ? std::nullopt : value;
}

// From "0.861 mW, -0.650 dBm". A lane that is not measured has -999.999 on the side of mW, so the
// units cannot be relied on: the two numbers must agree, one way round or the other.
std::optional<double> power_in_dbm(std::string_view text) {
  const size_t comma = text.find(',');
  if (comma == text.npos) return {};
  const auto first = leading_number(text), second = leading_number(text.substr(comma + 1));
  if (!first || !second) return {};
  for (const auto& [milliwatts, dbm] : {std::pair(*first, *second), {*second, *first}}) {
    if (milliwatts > 0 && std::abs(std::pow(10, dbm / 10) - milliwatts) < 0.002) return dbm;
  }
  return {};
}

std::string_view medium_of(const std::string& type) {
  if (type.find("copper") == type.npos) return {};  // a laser may have a fixed or a loose fibre
  return type.find("active") == type.npos ? kPassiveCopper : kActiveCopper;
}

// Of a module read through the device's registers: signed whole dBm, and units of 2 microamperes.
void add_raw_limits(PortKey port, const Fields& field, Snapshot& snapshot) {
  using enum Property;
  for (const auto& [name, low, high] : {std::tuple("rxpower", RxPowerLow, RxPowerHigh),
                                        {"txpower", TxPowerLow, TxPowerHigh},
                                        {"txbias", LaserBiasLow, LaserBiasHigh}}) {
    const auto least = parse_integer(field(std::string(name) + "lowthresh"));
    const auto most = parse_integer(field(std::string(name) + "highthresh"));
    if (!least || !most || least == most || std::max(*least, *most) > UINT16_MAX) continue;
    const bool is_bias = low == LaserBiasLow;
    snapshot.set(port, low, is_bias ? double(*least) / 500 : double(int16_t(*least)));
    snapshot.set(port, high, is_bias ? double(*most) / 500 : double(int16_t(*most)));
  }
}

void add_module(PortKey port, const Fields& field, Snapshot& snapshot) {
  using enum Property;
  const auto either = [&](std::string_view key, std::string_view other) {
    return field(key).empty() ? field(other) : field(key);
  };
  for (const auto& [property, key] : {std::pair(ModuleVendor, "vendor"),
                                      {ModulePart, "pn"},
                                      {ModuleRevision, "rev"},
                                      {ModuleSerial, "sn"},
                                      {ModuleFirmware, "fwversion"}}) {
    snapshot.set(port, property, std::string(field(key)));
  }
  snapshot.set(port, CableMedium, std::string(medium_of(lower_case(either("typedesc", "type")))));
  if (const auto metres = measured(either("lengthdesc", "length"))) {
    snapshot.set(port, CableLength, *metres);
  }
  if (const auto degrees = measured(field("temperature"))) {
    snapshot.set(port, Gauge::ModuleTemperature, *degrees);
  }
  if (const auto high = measured(either("alarmtemperaturehighthresh", "hightemperaturealarm"))) {
    snapshot.set(port, ModuleTemperatureHigh, *high);
    const auto low = leading_number(either("alarmtemperaturelowthresh", "lowtemperaturealarm"));
    if (low) snapshot.set(port, ModuleTemperatureLow, *low);
  }
  for (unsigned lane = 0; lane < kModuleLanes; ++lane) {
    const auto set = [&](Gauge first, std::optional<double> value) {
      if (value) snapshot.set(port, nth(first, lane), *value);
    };
    const std::string number = std::to_string(lane + 1);
    set(Gauge::RxPower1, power_in_dbm(field("rx" + number + "power")));
    set(Gauge::TxPower1, power_in_dbm(field("tx" + number + "power")));
    const std::string_view bias = field("tx" + number + "bias");
    if (bias.ends_with("mA")) set(Gauge::LaserBias1, measured(bias));
  }
  if (field("source") == "PHY_DD") add_raw_limits(port, field, snapshot);
}

// PHY_DB16 has the statistics group of the register PPCNT, in columns that are only numbered. A
// count is believed only if it gives the rate that the device worked out itself.
bool add_bit_errors(const Row& row, Snapshot& snapshot) {
  const auto field = [&](unsigned number) {
    return parse_integer(row.text("field" + std::to_string(number)));
  };
  const auto bits = field(1);
  if (!bits || *bits == 0) return true;
  uint64_t raw_errors = 0;
  for (unsigned lane = 0; lane < 8; ++lane) raw_errors += field(4 + lane).value_or(0);
  // The counts run from the link's last clear, which makes a rate of even one snapshot.
  SlowReading reading{.subject = row.port(), .source = kBitErrorSource, .from_zero = true};
  reading.counters.push_back({Counter::RcvBits, false, *bits});
  const auto add = [&](Counter counter, std::optional<uint64_t> errors, unsigned rate_field) {
    const auto coefficient = field(rate_field), exponent = field(rate_field + 1);
    if (!errors || !coefficient || !exponent) return;
    const double expected = double(*coefficient) * std::pow(10, -double(*exponent)) * double(*bits);
    if (double(*errors) <= 3 * expected + 1 && expected <= 3 * double(*errors) + 1) {
      reading.counters.push_back({counter, false, *errors});
    }
  };
  add(Counter::RawBitErrors, raw_errors, 12);
  if (reading.counters.size() == 1) return false;
  add(Counter::EffectiveBitErrors, field(18), 14);
  add(Counter::PhySymbolErrors, field(2), 16);
  snapshot.details.push_back(std::move(reading));
  return true;
}

std::string firmware_in(const Row& row) {
  for (const std::string prefix : {"fwinfoextended", "fwinfo"}) {
    const auto part = [&](const char* name) { return row.number(prefix + name).value_or(0); };
    if (part("major") + part("minor") + part("subminor") == 0) continue;
    return fmt::format("{}.{}.{:04}", part("major"), part("minor"), part("subminor"));
  }
  return {};
}

// Port=20 Lid=0x0001 GUID=0x0002c90000a00010 Port Name=...
PortKey port_in_heading(std::string_view line) {
  discovery::TextCursor cursor(line);
  const auto number = cursor.number_between("Port=", "");
  const auto guid = cursor.skip_past("GUID=") ? parse_guid(cursor.word()) : std::nullopt;
  if (!number || *number > UINT8_MAX || !guid) throw Error("expected 'Port=1 Lid=0x1 GUID=0x...'.");
  return {*guid, uint8_t(*number)};
}

}  // namespace

void read_hardware(Tables& tables, Parsed& parsed) {
  Snapshot& snapshot = parsed.snapshot;
  tables.for_each_row("PORT_HIERARCHY_INFO", [&](const Row& row) {
    snapshot.set(row.port(), Property::PortLabel, std::string(row.text("label")));
  });
  tables.for_each_row("NODES_INFO", [&](const Row& row) {
    snapshot.set({row.node(), 0}, Property::Firmware, firmware_in(row));
    snapshot.set({row.node(), 0}, Property::Psid, std::string(row.text("fwinfopsid")));
    if (const auto seconds = row.number("hwinfouptime"); seconds > 0U) {
      snapshot.set({row.node(), 0}, Gauge::Uptime, double(*seconds));
    }
  });
  tables.for_each_row("SYSTEM_GENERAL_INFORMATION", [&](const Row& row) {
    snapshot.set({row.node(), 0}, Property::Model, std::string(row.text("productname")));
    snapshot.set({row.node(), 0}, Property::PartNumber, std::string(row.text("partnumber")));
    snapshot.set({row.node(), 0}, Property::SerialNumber, std::string(row.text("serialnumber")));
  });
  tables.for_each_row("PORTS", [&](const Row& row) {
    constexpr uint64_t kLastAsInRegisters = 4;  // later modes are numbered otherwise
    const auto mode = row.number("fecactv");
    const Port* port = snapshot.topology.port(row.port());
    if (!mode || *mode > kLastAsInRegisters || !port || !port->up()) return;
    snapshot.set(row.port(), Property::FecMode, std::string(fec_mode_name(*mode)));
  });
  size_t unclear = 0;
  tables.for_each_row(
      "PHY_DB16", [&](const Row& row) { unclear += !add_bit_errors(row, snapshot); }, &unclear);
  if (unclear > 0) {
    parsed.notes.push_back(fmt::format("Left out {} of PHY_DB16, whose bit errors do not add up.",
                                       reports::count_of(unclear, "row")));
  }
  tables.for_each_row("TEMP_SENSING", [&](const Row& row) {
    const auto degrees = measured(row.text("currenttemperature"));
    if (degrees) snapshot.set({row.node(), 0}, Gauge::SwitchTemperature, *degrees);
  });
  // A module writes its own text, and some versions leave the commas in that unquoted.
  size_t skipped = 0;
  tables.for_each_row(
      "CABLE_INFO",
      [&](const Row& row) {
        add_module(
            row.port(), [&](std::string_view key) { return row.text(key); }, snapshot);
      },
      &skipped);
  if (skipped > 0) {
    parsed.notes.push_back(fmt::format("Left out {} of CABLE_INFO for not fitting its header.",
                                       reports::count_of(skipped, "row")));
  }
}

Parsed parse_cables(TextFile& file) {
  Parsed parsed{.time = stamp_in_header(file.start())};
  std::optional<PortKey> port;
  std::map<std::string, std::string, std::less<>> fields;
  const auto finish_block = [&] {
    const auto field = [&](std::string_view key) {
      const auto found = fields.find(key);
      return found == fields.end() ? std::string_view() : found->second;
    };
    if (port) add_module(*port, field, parsed.snapshot);
    fields.clear();
  };
  file.locate_errors([&] {
    constexpr size_t kMostFields = 1000;
    // The file has no mark at its end, but the blocks of whole modules end alike.
    std::set<std::string> closing_keys;
    std::string last_key;
    bool ends_blank = false;
    while (const auto line = file.next_line()) {
      ends_blank = line->empty();
      if (line->starts_with("Port=")) {
        if (fields.contains("vendor")) closing_keys.insert(last_key);
        finish_block();
        port = port_in_heading(*line);
      } else if (const size_t colon = line->find(':'); port && colon != line->npos) {
        const std::string_view value = trim(line->substr(colon + 1));
        last_key = column_key(line->substr(0, colon));
        if (!is_missing(value)) fields.emplace(last_key, value);
        if (fields.size() > kMostFields) throw Error("a port has over {} fields.", kMostFields);
      }
    }
    if (!fields.empty() && !ends_blank && !closing_keys.empty() &&
        !closing_keys.contains(last_key)) {
      throw Error("the last port's block ends early, so the file is cut short. Copy it again.");
    }
    finish_block();
  });
  return parsed;
}

}  // namespace perfmgr::imports
