#pragma once

#include "perfmgr/reports/output.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::reports {

enum class Format : uint8_t { Table, Csv, Json };

// "table", "csv" or "json". Throws UsageError.
Format parse_format(std::string_view name);

struct Terminal {
  size_t columns = 80;
  size_t lines = 24;
  bool colour = false;
};

// None unless standard output is one. NO_COLOR and TERM=dumb turn its colour off.
std::optional<Terminal> standard_terminal();

struct Style {
  Format format = Format::Table;
  std::optional<Terminal> terminal;
  std::string table;  // if given, the only one of the report's tables to show
};

// Returns the notes that the format has no place for. Throws UsageError, before it writes anything,
// if the report lacks the table that the style asks for.
std::vector<std::string> render(const Report& report, const Style& style, Output& output);

// Renders to standard output, and to standard error the notes that have no place there.
void print(const Report& report, Format format, const std::string& table = {});

}  // namespace perfmgr::reports
