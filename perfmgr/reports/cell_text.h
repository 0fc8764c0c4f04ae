#pragma once

#include "perfmgr/reports/report.h"

// Values as people read them, in tables and in sentences.
namespace perfmgr::reports {

// Printable. Unknown is "-", and the marks are "stuck", ">=" for a lower bound, "~" for an estimate
// and "*" for a gap.
std::string cell_text(const Cell& cell, Unit unit = Unit::None);

// "1 port", "60,264 ports". The noun must take a plain "s", or "es" after "ch".
std::string count_of(uint64_t count, std::string_view noun);

// "2027-01-02 08:00:00 to 09:00:00", in local time.
std::string period_text(Period period);

// A fraction as a bar of up to `width` columns: a dot if it is next to nothing, empty if unknown.
std::string bar(std::optional<double> fraction, size_t width);

// One column for each value, from 0 to `top`; blank where it is unknown.
std::string sparkline(std::span<const std::optional<double>> values, double top);

}  // namespace perfmgr::reports
