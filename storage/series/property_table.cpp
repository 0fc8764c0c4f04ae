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

// Visits the subjects' rows that were held in the period, or else their present ones. The last
// column is `until`.
void visit_rows(Database& database, std::span<const PortKey> subjects,
                std::span<const Property> properties, std::optional<Period> period,
                const std::function<void(size_t position, Property, const Statement&)>& visit) {
  const Transaction reading(database, Access::Read);
  std::vector<std::pair<PortId, uint32_t>> positions;  // by number
  for (const BlockChoice& block : choose_ports(database, subjects)) {
    for (const Target& target : block.targets) {
      positions.emplace_back(port_at(block.block, target.slot), target.cell);
    }
  }
  const Period held = period.value_or(Period::everything());
  const auto read = [&](Property property, PortId first, PortId last) {
    for (const char* rest :
         {"NULL FROM properties WHERE", "until FROM former_properties WHERE until > ?4 AND"}) {
      Statement rows = database.query(
          fmt::format("SELECT {}, {} property = ?1 AND port_id BETWEEN ?2 AND ?3 AND since < ?5 "
                      "ORDER BY port_id",
                      kColumns, rest),
          info(property).name, first, last, held.since, held.until);
      auto next = std::ranges::lower_bound(positions, std::pair(first, uint32_t{0}));
      while (rows.step()) {
        const auto port = PortId(rows.integer(0));
        while (next != positions.end() && next->first < port) ++next;
        for (auto same = next; same != positions.end() && same->first == port; ++same) {
          visit(same->second, property, rows);
        }
      }
      if (!period) break;
    }
  };
  for (const Property property : properties) {
    if (positions.size() > kMostLookups) {
      read(property, 0, UINT32_MAX);
      continue;
    }
    for (size_t i = 0; i < positions.size(); ++i) {
      const PortId port = positions[i].first;
      if (i == 0 || positions[i - 1].first != port) read(property, port, port);
    }
  }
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
  std::vector<PortKey> subjects = filter.subjects;
  if (subjects.empty()) {
    for (Statement rows = database.query("SELECT node_guid, port FROM ports"); rows.step();) {
      subjects.push_back(rows.port(0));
    }
  }
  std::ranges::sort(subjects);
  subjects.erase(std::unique(subjects.begin(), subjects.end()), subjects.end());
  std::vector<PropertySpan> spans;
  visit_rows(database, subjects, {&property, 1}, filter.period,
             [&](size_t position, Property, const Statement& row) {
               PropertySpan span{subjects[position], property, value_in(row), row.time(1)};
               if (!row.is_null(4)) span.until = row.time(4);
               if (!filter.value || span.value == *filter.value) spans.push_back(std::move(span));
             });
  std::ranges::sort(spans, {},
                    [](const PropertySpan& span) { return std::pair(span.subject, span.since); });
  return spans;
}

void visit_properties(Database& database, std::span<const PortKey> subjects,
                      std::span<const Property> properties, Time until,
                      const PropertyVisitor& visit) {
  visit_rows(database, subjects, properties, Period{until - Milliseconds(1), until},
             [&](size_t position, Property property, const Statement& row) {
               visit(position, property, value_in(row));
             });
}

std::vector<PropertySpan> former_values(Database& database, Property property) {
  Statement rows = database.query(
      fmt::format("SELECT {}, until, node_guid, port FROM former_properties "
                  "JOIN ports ON id = port_id WHERE property = ? ORDER BY until DESC",
                  kColumns),
      info(property).name);
  std::vector<PropertySpan> spans;
  while (rows.step()) {
    spans.push_back({rows.port(5), property, value_in(rows), rows.time(1), rows.time(4)});
  }
  return spans;
}

}  // namespace perfmgr::storage
