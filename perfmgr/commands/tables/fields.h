#pragma once

#include "perfmgr/history/usage.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::commands {

// A column, and how a Usage fills it. Its key means the same in every report.
struct Field {
  reports::Column column;
  std::function<reports::Cell(const history::Usage&)> read;

  Field shown_to(reports::Audience audience) const;
  // A bar for people, beside a fraction.
  Field as_bar(size_t width) const;
};

// For a counter's total.
reports::Column counter_column(Counter counter);

Field covered_field();
Field total_field(Counter counter);
Field rate_field(Counter counter);
Field utilisation_field(Counter direction);
Field peak_field();
Field stall_field();
Field worst_stall_field();
Field stalled_seconds_field();
Field lost_bandwidth_field();
Field errors_field();

void append_columns(std::span<const Field> fields, std::vector<reports::Column>& columns);
void append_cells(std::span<const Field> fields, const history::Usage& usage, reports::Row& row);

}  // namespace perfmgr::commands
