#include "base/text.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "perfmgr/reports/text_grid.h"

namespace perfmgr::reports {
namespace {

constexpr size_t kWidestProse = 100;

// Each row as lines of "heading  value".
class BlockWriter final : public RowWriter {
 public:
  BlockWriter(std::span<const Column> columns, TextPage& page)
      : RowWriter(page.page), columns_(columns), text_page_(page) {
    for (const Column& column : columns) {
      if (column.audience == Audience::Programs) continue;
      indent_ = std::max(indent_, display_width(heading_of(column)) + 2);
    }
  }

  void add(std::span<const Cell> row) override {
    if (written_++ > 0) page_.put('\n');
    for (size_t i = 0; i < row.size(); ++i) {
      if (columns_[i].audience == Audience::Programs) continue;
      const std::string text = text_page_.text_of(row[i], columns_[i].unit);
      if (text.empty()) continue;
      const std::string heading = heading_of(columns_[i]);
      text_page_.put_heading(heading);
      page_.put(std::string(indent_ - display_width(heading), ' '));
      text_page_.put_wrapped(text, indent_, row[i].tone);
    }
    page_.flush_if_full();
  }

  size_t write(const Table& table) {
    add_all(table);
    return written_;
  }

 private:
  std::span<const Column> columns_;
  TextPage& text_page_;
  size_t indent_ = 0;
  size_t written_ = 0;
};

void put_table(const Table& table, TextPage& page) {
  if (!table.title.empty()) {
    page.put_heading(printable(table.title));
    page.page.put('\n');
  }
  const size_t rows =
      table.as_blocks ? BlockWriter(table.columns, page).write(table) : write_grid(table, page);
  if (rows == 0 && !table.when_empty.empty()) page.put_wrapped(printable(table.when_empty), 0);
}

std::string legend(MarksShown shown) {
  std::vector<std::string_view> parts;
  if (shown.stuck) parts.emplace_back("stuck: the counter is at its ceiling, so nothing is known");
  if (shown.lower_bound) parts.emplace_back(">= a lower bound");
  if (shown.estimate) parts.emplace_back("~ an estimate");
  if (shown.gap) parts.emplace_back("* counted across missed sweeps");
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace

void write_text(const Report& report, Tables tables, const std::optional<Terminal>& terminal,
                Page& page) {
  TextPage text{page, terminal && terminal->colour,
                std::min(terminal ? terminal->columns : kWidestProse, kWidestProse)};
  bool blank_page = true;
  const auto start_part = [&] {
    if (!std::exchange(blank_page, false)) page.put('\n');
  };
  if (!report.summary.empty()) {
    start_part();
    text.put_heading(printable(report.summary));
    page.put('\n');
  }
  for (const std::string& paragraph : report.text) {
    start_part();
    text.put_wrapped(printable(paragraph), 0);
  }
  if (std::ranges::any_of(report.facts, [](const Fact& fact) {
        return fact.column.audience != Audience::Programs;
      })) {
    start_part();
    put_table(facts_as_table(report), text);
  }
  for (const Table* table : tables) {
    start_part();
    put_table(*table, text);
  }
  const std::string marks = legend(text.shown);
  if (!marks.empty() || !page.notes.empty()) start_part();
  if (!marks.empty()) text.put_wrapped(marks, 0, Tone::Faint);
  for (const std::string& note : std::exchange(page.notes, {})) {
    text.put_wrapped("Note: " + printable(note), 0, Tone::Faint);
  }
}

}  // namespace perfmgr::reports
