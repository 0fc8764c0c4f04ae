#pragma once

#include "perfmgr/commands/input.h"
#include "perfmgr/history/cable_records.h"
#include "perfmgr/reports/report.h"

// What the reports on cables and devices share.
namespace perfmgr::commands {

// A row for each, in that order.
reports::Table cables_table(std::span<const history::CableRecord> cables,
                            const history::PeriodNames& names);

// Why the cable is not ok, as a sentence. Empty if there is nothing to say.
std::string cable_evidence(const history::CableRecord& cable, const history::PeriodNames& names);

// A rate is exact for programs and has two digits for people, so it takes two columns and cells.
void add_rate_column(std::string key, std::vector<reports::Column>& columns);
void add_rate(std::optional<double> rate, reports::Row& row);

// `raw_ber`, `effective_ber` and `symbol_ber`.
void add_rate_columns(std::vector<reports::Column>& columns);
void add_rates(const BitErrors& errors, reports::Row& row);

reports::Cell property_cell(const PropertyContent& value);

// Hides from people the columns in which nothing is known, from that one on.
void hide_unknown_columns(reports::Table& table, size_t first);

// The recorded part of --since and --until. Without --since, it is `length` long at most.
Period recorded_period(Input& input, Milliseconds length);

}  // namespace perfmgr::commands
