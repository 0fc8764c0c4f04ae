#include "perfmgr/reports/render.h"

#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "perfmgr/reports/writers.h"

namespace perfmgr::reports {
namespace {

bool is_listed(const std::string& key, const std::string& list) {
  return ("," + list + ",").find("," + key + ",") != std::string::npos;
}

// CSV has one heading, so it can hold several tables only as one.
Table joined(const std::vector<const Table*>& tables) {
  Table all{.columns = tables[0]->columns};
  for (const Table* table : tables) {
    if (table->stream ||
        !std::ranges::equal(table->columns, all.columns, {}, &Column::key, &Column::key)) {
      throw UsageError("These tables cannot share a CSV. Ask for one at a time.");
    }
    all.rows.insert(all.rows.end(), table->rows.begin(), table->rows.end());
  }
  return all;
}

std::vector<const Table*> chosen_tables(const Report& report, const Style& style) {
  const Audience others = style.format == Format::Table ? Audience::Programs : Audience::People;
  std::vector<const Table*> chosen;
  std::vector<std::string_view> keys;
  for (const Table& table : report.tables) {
    keys.push_back(table.key);
    if (style.table.empty() ? table.audience != others : is_listed(table.key, style.table)) {
      chosen.push_back(&table);
    }
  }
  if (style.table == "facts" && style.format != Format::Csv) {
    throw UsageError("--table facts needs --format csv.");
  }
  if (!style.table.empty() && chosen.size() <= size_t(std::ranges::count(style.table, ','))) {
    throw UsageError("This report has no table '{}'. It has: {}.", printable(style.table),
                     keys.empty() ? "none" : fmt::to_string(fmt::join(keys, ", ")));
  }
  return chosen;
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

void print_once(const Report& report, const Style& style) {
  StandardOutput output;
  for (const std::string& note : render(report, style, output)) {
    fmt::print(stderr, "Note: {}\n", printable(note));
  }
}

// Each frame is drawn over the last in one write, so that it does not flicker.
void print_frame(const Report& report, const Style& style) {
  StringOutput frame;
  render(report, style, frame);
  std::string drawn = "\x1b[H\x1b[?7l";  // home, and cut long lines
  for (const char c : frame.text) c == '\n' ? drawn += "\x1b[K\n" : drawn += c;
  StandardOutput().write(drawn + "\x1b[J\x1b[?7h");
}

}  // namespace

Format parse_format(std::string_view name) {
  if (name == "table") return Format::Table;
  if (name == "csv") return Format::Csv;
  if (name == "json") return Format::Json;
  throw UsageError("'{}' is not a format of this report. Give table, csv or json.",
                   printable(name));
}

std::optional<Terminal> standard_terminal() {
  if (!isatty(STDOUT_FILENO)) return {};
  Terminal terminal{.colour = environment("NO_COLOR").empty() && environment("TERM") != "dumb"};
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    terminal.columns = size.ws_col;
    terminal.lines = size.ws_row;
  }
  return terminal;
}

Table facts_as_table(const Report& report) {
  Table table{.rows = {Row()}, .as_blocks = true};
  for (const Fact& fact : report.facts) {
    table.columns.push_back(fact.column);
    table.rows[0].push_back(fact.cell);
  }
  return table;
}

std::vector<std::string> render(const Report& report, const Style& style, Output& output) {
  Page page(output, report.notes);
  const bool facts_alone =
      style.format == Format::Csv && style.table == "facts" && !report.facts.empty();
  const auto tables = facts_alone ? std::vector<const Table*>() : chosen_tables(report, style);
  if (report.document) {
    page.put(*report.document);
  } else if (style.format == Format::Table) {
    write_text(report, tables, style.terminal, page);
  } else if (style.format == Format::Json) {
    write_json(report, tables, page);
  } else if (tables.empty()) {
    write_csv(facts_as_table(report), page);
  } else if (tables.size() > 1 && !style.table.empty()) {
    write_csv(joined(tables), page);
  } else {
    write_csv(*tables[0], page);
  }
  page.flush();
  return std::move(page.notes);
}

void print(const Report& report, Format format, const std::string& table) {
  if (!report.next) return print_once(report, {format, standard_terminal(), table});
  print_frame(report, {format, standard_terminal(), table});
  while (const std::optional<Report> frame = report.next()) {
    print_frame(*frame, {format, standard_terminal(), table});
  }
}

}  // namespace perfmgr::reports
