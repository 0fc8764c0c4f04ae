#include "storage/series/property_table.h"

#include <algorithm>
#include <cmath>

#include "fabric/properties.h"
#include "storage/tables/port_directory.h"

namespace perfmgr::storage {
namespace {

// For more ports, passing over all is quicker.
constexpr size_t kMostLookups = 2000;

constexpr std::string_view kColumns = "port_id, since, typeof(value) = 'text', value";

PropertyContent value_in(const Statement& row) {
  return row.integer(2) ? PropertyContent(row.text(3)) : PropertyContent(row.real(3));
}

}  // namespace

void write_property(Database& database, PortId port, Time time, const PropertyValue& property) {
  const std::string_view name = info(property.property).name;
  Statement present = database.query(
      fmt::format("SELECT {} FROM properties WHERE property = ? AND port_id = ?", kColumns), name,
      port);
  const bool had = present.step();
  if (had && value_in(present) == property.value) return;
  // Values follow one another in the order read, also if the clock has been set back.
  const auto last_change = database.integer(
      "SELECT max(until) FROM former_properties WHERE property = ? AND port_id = ?", name, port);
  time = std::max(
      time, had ? present.time(1) + Milliseconds(1) : Time(Milliseconds(last_change.value_or(0))));
  present.bind();
  if (had) {
    database.run(
        "INSERT INTO former_properties SELECT *, ? FROM properties WHERE property = ? AND port_id "
        "= ?",
        time, name, port);
    database.run("DELETE FROM properties WHERE property = ? AND port_id = ?", name, port);
  }
  constexpr std::string_view kInsert = "INSERT INTO properties VALUES (?, ?, ?, ?)";
  if (const auto* text = std::get_if<std::string>(&property.value)) {
    database.run(kInsert, name, port, time, std::string_view(*text));
  } else if (const auto* number = std::get_if<double>(&property.value);
             number && !std::isnan(*number)) {
    database.run(kInsert, name, port, time, *number);
  }
}

std::vector<PropertySpan> read_properties(Database& database, Property property,
                                          const PropertyFilter& filter) {
  const Transaction reading(database, Access::Read);
  // The ports that are wanted, by number.
  const bool few = !filter.subjects.empty() && filter.subjects.size() <= kMostLookups;
  std::unordered_map<PortId, PortKey> subjects;
  for (const BlockChoice& block : choose_ports(database, filter.subjects)) {
    for (const Target& target : block.targets) {
      subjects[port_at(block.block, target.slot)] = filter.subjects[target.cell];
    }
  }
  if (filter.subjects.empty()) {
    for (Statement rows = database.query("SELECT node_guid, port, id FROM ports"); rows.step();) {
      subjects[PortId(rows.integer(2))] = rows.port(0);
    }
  }

  const std::string where = "WHERE property = ?1 AND port_id BETWEEN ?2 AND ?3";
  std::string sql = fmt::format("SELECT {}, NULL FROM properties {}", kColumns, where);
  if (filter.period) {
    sql += fmt::format(" UNION ALL SELECT {}, until FROM former_properties {}", kColumns, where);
  }
  const Period period = filter.period.value_or(Period::everything());
  std::vector<PropertySpan> spans;
  const auto add = [&](PortId first, PortId last) {
    for (Statement rows = database.query(sql, info(property).name, first, last); rows.step();) {
      const auto subject = subjects.find(PortId(rows.integer(0)));
      if (subject == subjects.end()) continue;
      PropertySpan span{subject->second, property, value_in(rows), rows.time(1)};
      if (!rows.is_null(4)) span.until = rows.time(4);
      if (span.since >= period.until || (span.until && *span.until <= period.since)) continue;
      if (!filter.value || span.value == *filter.value) spans.push_back(std::move(span));
    }
  };
  if (few) {
    for (const auto& [port, key] : subjects) add(port, port);
  } else {
    add(0, UINT32_MAX);
  }
  std::ranges::sort(spans, {},
                    [](const PropertySpan& span) { return std::pair(span.subject, span.since); });
  return spans;
}

}  // namespace perfmgr::storage
