#include "storage/last_values.h"

#include <algorithm>

#include "fabric/properties.h"
#include "storage/granularity.h"
#include "storage/series/slow_reader.h"

namespace perfmgr::storage {
namespace {

// For more subjects, passing over all is quicker than looking each up.
constexpr size_t kMostLookups = 2000;
constexpr Milliseconds kLookBack = std::chrono::hours(3);

// From a column that says whether the value is text, and the value after it.
PropertyContent content(const Statement& row, int column) {
  return row.integer(column) ? PropertyContent(row.text(column + 1))
                             : PropertyContent(row.real(column + 1));
}

}  // namespace

void visit_properties(Database& database, std::span<const PortKey> subjects,
                      std::span<const Property> properties, Time until,
                      const PropertyVisitor& visit) {
  const Transaction reading(database, Access::Read);
  std::vector<std::pair<PortId, uint32_t>> positions;  // by number
  for (const BlockChoice& block : choose_ports(database, subjects)) {
    for (const Target& target : block.targets) {
      positions.emplace_back(port_at(block.block, target.slot), target.cell);
    }
  }
  const auto read = [&](Property property, PortId first, PortId last) {
    for (const char* rest : {"properties WHERE", "former_properties WHERE until >= ?4 AND"}) {
      Statement rows = database.query(
          fmt::format("SELECT port_id, typeof(value) = 'text', value FROM {} property = ?1 AND "
                      "port_id BETWEEN ?2 AND ?3 AND since < ?4 ORDER BY port_id",
                      rest),
          info(property).name, first, last, until);
      auto next = std::ranges::lower_bound(positions, std::pair(first, uint32_t{0}));
      while (rows.step()) {
        const auto port = PortId(rows.integer(0));
        while (next != positions.end() && next->first < port) ++next;
        for (; next != positions.end() && next->first == port; ++next) {
          visit(next->second, property, content(rows, 1));
        }
      }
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

std::vector<PropertySpan> former_values(Database& database, Property property) {
  Statement rows = database.query(
      "SELECT node_guid, port, typeof(value) = 'text', value, since, until FROM former_properties "
      "JOIN ports ON id = port_id WHERE property = ? ORDER BY until DESC",
      info(property).name);
  std::vector<PropertySpan> spans;
  while (rows.step()) {
    spans.push_back({rows.port(0), property, content(rows, 2), rows.time(4), rows.time(5)});
  }
  return spans;
}

void visit_levels(Database& database, ReadObserver& observer, std::span<const PortKey> subjects,
                  std::span<const SlowSeries> gauges, Time until, bool nothing_later,
                  const LevelVisitor& visit) {
  struct Level {
    Time time;
    int32_t steps = 0;
  };
  Period period{std::max(until - kLookBack, Time()), until};
  if (nothing_later) period = {round_down(period.since, kSlowDay), round_up(until, kSlowDay)};
  std::vector<std::vector<Level>> columns(gauges.size());
  SlowReader(database, observer, choose_ports(database, subjects), {gauges.begin(), gauges.end()})
      .parts(period, Period::everything().length(),
             [&](size_t position, size_t column, Time, const SlowSummary& part) {
               if (part.readings == 0 || part.last_time >= period.until) return;
               columns[column].resize(subjects.size());
               Level& level = columns[column][position];
               if (part.last_time >= level.time) level = {part.last_time, part.last};
             });
  for (size_t column = 0; column < columns.size(); ++column) {
    for (size_t position = 0; position < columns[column].size(); ++position) {
      const Level& level = columns[column][position];
      if (level.time != Time()) visit(position, {gauges[column].gauge(), level.steps}, level.time);
    }
  }
}

}  // namespace perfmgr::storage
