#include "perfmgr/commands/cables/cable_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "perfmgr/commands/tables/listing.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {

using namespace history;
using namespace reports;

Table cables_table(std::span<const CableRecord> cables, const PeriodNames& names) {
  Table table{.key = "cables",
              .columns = {{"", Unit::Port}, {"far", Unit::Port, "far end"}, {"link"}, {"state"}},
              .when_empty = "No cables."};
  add_rate_columns(table.columns);
  table.columns.insert(table.columns.end(), {{"drops", Unit::Count},
                                             {"temperature", Unit::None, "temp C"},
                                             {"light", Unit::None, "light dBm"},
                                             for_people("serial"),
                                             for_programs("serial"),
                                             for_programs("far_serial"),
                                             for_programs("label"),
                                             for_programs("far_label"),
                                             for_programs("share_of_limit"),
                                             for_programs("worsening"),
                                             for_programs("fitted"),
                                             for_programs("incident"),
                                             for_programs("evidence"),
                                             for_people("place")});
  const auto label = [&](const CableEndRecord* end) {
    const NodeName* name = end ? names.find(end->port.node) : nullptr;
    return name ? text_cell(name->place.label(end->port.number)) : Cell();
  };
  // A port's number is not that of its cage.
  const auto place = [&](PortKey port) {
    const NodeName* name = names.find(port.node);
    return name ? text_cell(place_of({{port.node, *name}}, port)) : Cell();
  };
  for (const CableRecord& cable : cables) {
    const CableEndRecord& near = cable.ends.front();
    const CableEndRecord* far = cable.ends.size() > 1 ? &cable.ends.back() : nullptr;
    const Tone tone = cable.state == CableState::Ok        ? Tone::Good
                      : cable.state == CableState::Unknown ? Tone::Faint
                                                           : Tone::Warning;
    Row row{names.named(near.port), far ? Cell(names.named(far->port)) : Cell(),
            text_cell(to_string(near.receiver.rate)), Cell(to_string(cable.state)).with(tone)};
    for (const ErrorKind kind : kErrorKinds) add_rate(cable.rate(kind), row);
    const bool comparable =
        cable.worsening || std::ranges::any_of(cable.ends, [](const auto& end) {
          return end.receiver.time_of(end.earlier.bits()) >= kShortestPast && end.lately.bits() > 0;
        });
    row.insert(row.end(),
               {cable.drops, cable.temperature(), cable.weakest_light(),
                text_cell(far && near.serial.empty() ? far->serial : near.serial),
                text_cell(near.serial), far ? text_cell(far->serial) : Cell(), label(&near),
                label(far), cable.share_of_limit(), comparable ? Cell(cable.worsening) : Cell(),
                cable.fitted, cable.incident ? Cell(to_string(*cable.incident)) : Cell(),
                text_cell(cable_evidence(cable, names)), place(near.port)});
    table.rows.push_back(std::move(row));
  }
  hide_unknown_columns(table, table.columns.size() - 1);
  return table;
}

std::string cable_evidence(const CableRecord& cable, const PeriodNames& names) {
  if (cable.evidence.empty()) return "";
  const PortKey port = cable.blamed.value_or(cable.ends.front().port);
  return fmt::format("{}{} {}.", cell_text(names.named(port)), cable.blamed ? "" : ":",
                     cable.evidence);
}

void add_rate_column(std::string key, std::vector<Column>& columns) {
  columns.push_back(for_programs(key));
  std::ranges::replace(key, '_', ' ');
  columns.push_back(for_people(key));
}

void add_rate(std::optional<double> rate, Row& row) {
  row.emplace_back(rate);
  row.push_back(!rate ? Cell() : *rate == 0 ? Cell("0") : Cell(fmt::format("{:.1e}", *rate)));
}

void add_rate_columns(std::vector<Column>& columns) {
  for (const char* key : {"raw_ber", "effective_ber", "symbol_ber"}) add_rate_column(key, columns);
}

void add_rates(const BitErrors& errors, Row& row) {
  for (const ErrorKind kind : kErrorKinds) add_rate(errors.rate(kind), row);
}

Cell property_cell(const PropertyContent& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const double* number = std::get_if<double>(&value);
  return number ? Cell(*number) : Cell();
}

void hide_unknown_columns(Table& table, size_t first) {
  for (size_t i = table.columns.size(); i-- > first;) {
    if (std::ranges::any_of(table.rows, [&](const Row& row) { return row[i].known(); })) continue;
    if (table.columns[i].audience != Audience::People) {
      table.columns[i].audience = Audience::Programs;
      continue;
    }
    table.columns.erase(table.columns.begin() + std::ptrdiff_t(i));
    for (Row& row : table.rows) row.erase(row.begin() + std::ptrdiff_t(i));
  }
}

Period recorded_period(Input& input, Milliseconds length) {
  Period period = input.source().recorded_part(input.period_or_everything());
  if (!input.source().recorded()) period.until = std::min(period.until, input.environment().now);
  if (!input.arguments().has("since") && period.length() > length)
    period.since = period.until - length;
  return period;
}

}  // namespace perfmgr::commands
