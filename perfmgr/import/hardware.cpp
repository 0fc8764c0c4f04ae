#include <charconv>
#include <cmath>
#include <set>

#include "base/csv.h"
#include "base/text.h"
#include "discovery/text_cursor.h"
#include "fabric/properties.h"
#include "perfmgr/import/parsers.h"
#include "perfmgr/reports/cell_text.h"

// Modules, firmware, temperatures and labels.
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

void add_module(PortKey port, const Fields& field, Snapshot& snapshot) {
  snapshot.set(port, Property::ModuleSerial, std::string(field("sn")));
  if (const auto degrees = leading_number(field("temperature")); degrees && *degrees != 0) {
    snapshot.set(port, Gauge::ModuleTemperature, *degrees);
  }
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
  });
  tables.for_each_row("TEMP_SENSING", [&](const Row& row) {
    const auto degrees = leading_number(row.text("currenttemperature"));
    if (degrees && *degrees != 0) snapshot.set({row.node(), 0}, Gauge::SwitchTemperature, *degrees);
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
