#include "perfmgr/commands/tables/fields.h"

#include <algorithm>

#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

Cell toned(Cell cell, double warning, double bad) {
  const double value = cell.number().value_or(0);
  cell.tone = value >= bad ? Tone::Bad : value >= warning ? Tone::Warning : Tone::Plain;
  return cell;
}

Cell toned_stall(Cell cell) { return toned(std::move(cell), 0.05, 0.25); }

std::string direction_of(Counter counter) { return counter == Counter::XmitBytes ? "xmit" : "rcv"; }

}  // namespace

Field Field::shown_to(Audience audience) const {
  Field field = *this;
  field.column.audience = audience;
  return field;
}

Field Field::as_bar(size_t width) const {
  return {for_people(std::string(width, ' ')), [read = read, width](const Usage& usage) {
            const Cell cell = read(usage);
            return Cell(bar(cell.number(), width)).with(cell.tone);
          }};
}

Column counter_column(Counter counter) {
  const CounterInfo& about = info(counter);
  return {std::string(about.name), about.unit == CounterUnit::Words ? Unit::Bytes : Unit::Count};
}

Field covered_field() { return {for_programs("seconds"), &Usage::covered}; }

Field total_field(Counter counter) {
  const bool error = kErrorCounters.has(counter);
  return {counter_column(counter), [=](const Usage& usage) {
            return error ? toned(usage.total(counter), 1, 1) : usage.total(counter);
          }};
}

Field rate_field(Counter counter) {
  Column column{std::string(info(counter).name) + "_per_second", Unit::ByteRate,
                direction_of(counter)};
  if (!kByteCounters.has(counter)) {
    column.unit = Unit::Rate;
    column.heading = info(counter).name;
    std::ranges::replace(column.heading, '_', ' ');
  }
  return {std::move(column), [=](const Usage& usage) { return usage.rate(counter); }};
}

Field utilisation_field(Counter direction) {
  return {{direction_of(direction) + "_utilisation", Unit::Fraction, "util"},
          [=](const Usage& usage) { return usage.utilisation(direction); }};
}

Field peak_field() {
  return {{"peak_utilisation", Unit::Fraction, "peak"}, &Usage::peak_utilisation};
}

Field stall_field() {
  return {{"stall", Unit::Fraction}, [](const Usage& usage) { return toned_stall(usage.stall()); }};
}

Field worst_stall_field() {
  return {{"worst_stall", Unit::Fraction},
          [](const Usage& usage) { return toned_stall(usage.worst_stall()); }};
}

Field stalled_seconds_field() {
  return {{"stalled_seconds", Unit::Seconds, "stalled"}, &Usage::stalled_seconds};
}

Field lost_bandwidth_field() {
  return {{"lost_bytes_per_second", Unit::ByteRate, "lost"}, &Usage::lost_bytes_per_second};
}

Field errors_field() {
  return {{"errors", Unit::Count},
          [](const Usage& usage) { return toned(usage.total(kErrorCounters), 1, 1); }};
}

void append_columns(std::span<const Field> fields, std::vector<Column>& columns) {
  for (const Field& field : fields) columns.push_back(field.column);
}

void append_cells(std::span<const Field> fields, const Usage& usage, Row& row) {
  for (const Field& field : fields) row.push_back(field.read(usage));
}

}  // namespace perfmgr::commands
