#include "perfmgr/reports/text_grid.h"

#include <algorithm>
#include <cassert>

#include "base/text.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::reports {
namespace {

// A stream's columns are sized by its first rows, and widened when a later one needs it.
constexpr size_t kRowsToMeasure = 2000;

bool is_numeric(const Cell& cell) {
  return cell.number() || std::holds_alternative<Milliseconds>(cell.value);
}

class GridWriter final : public RowWriter {
 public:
  GridWriter(const Table& table, TextPage& page)
      : RowWriter(page.page), table_(table), text_page_(page) {
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const Column& column = table.columns[i];
      if (column.audience == Audience::Programs) continue;
      std::string heading = heading_of(column);
      const bool measured = column.unit >= Unit::Count;
      // Room for "999 MB/s" and its marks, so that the lines of a live view stay in line.
      const size_t least = table.endless && measured ? 9 : 0;
      slots_.push_back({i, std::max(display_width(heading), least), measured});
      headings_.push_back({std::move(heading)});
    }
  }

  void add(std::span<const Cell> row) override {
    assert(row.size() == table_.columns.size());
    Line& line = waiting_.emplace_back();
    line.reserve(slots_.size());
    for (Slot& slot : slots_) {
      const Cell& cell = row[slot.column];
      const Tone tone = cell.stuck() ? Tone::Warning : cell.known() ? cell.tone : Tone::Faint;
      line.push_back({text_page_.text_of(cell, table_.columns[slot.column].unit), tone});
      slot.width = std::max(slot.width, display_width(line.back().text));
      slot.right |= is_numeric(cell);
    }
    if (waiting_.size() >= table_.rows.size() + kRowsToMeasure) put_waiting();
  }

  void flush() override {
    put_waiting();
    page_.flush();
  }

  size_t finish() {
    put_waiting();
    if (written_ == 0 && table_.when_empty.empty()) put_line(headings_, true);
    return written_;
  }

 private:
  struct Slot {
    size_t column;
    size_t width;
    bool right;
  };
  struct Text {
    std::string text;
    Tone tone = Tone::Plain;
  };
  using Line = std::vector<Text>;

  void put_waiting() {
    for (const Line& line : waiting_) {
      if (written_++ == 0) put_line(headings_, true);
      put_line(line, false);
    }
    waiting_.clear();
  }

  void put_line(const Line& line, bool heading) {
    size_t spaces = 0;
    for (size_t i = 0; i < line.size(); ++i) {
      const size_t padding = slots_[i].width - display_width(line[i].text);
      if (slots_[i].right) spaces += padding;
      if (!line[i].text.empty()) {
        page_.advance(std::fill_n(page_.reserve(spaces), spaces, ' '));
        spaces = 0;
        heading ? text_page_.put_heading(line[i].text) : text_page_.put(line[i].text, line[i].tone);
      }
      spaces += 2 + (slots_[i].right ? 0 : padding);
    }
    page_.put('\n');
    page_.flush_if_full();
  }

  const Table& table_;
  TextPage& text_page_;
  std::vector<Slot> slots_;
  Line headings_;
  std::vector<Line> waiting_;
  size_t written_ = 0;
};

void put_styled(std::string_view text, std::string_view code, TextPage& page) {
  if (!page.colour || code.empty()) return page.page.put(text);
  for (const std::string_view part : {std::string_view("\x1b["), code, {"m"}, text, {"\x1b[0m"}}) {
    page.page.put(part);
  }
}

}  // namespace

void TextPage::put(std::string_view text, Tone tone) {
  constexpr std::string_view kCodes[] = {"", "32", "33", "31", "2"};
  put_styled(text, kCodes[static_cast<size_t>(tone)], *this);
}

void TextPage::put_heading(std::string_view text) { put_styled(text, "1", *this); }

void TextPage::put_wrapped(std::string_view text, size_t indent, Tone tone) {
  constexpr size_t kNarrowest = 30;
  const size_t room = std::max(width, indent + kNarrowest) - indent;
  while (display_width(text) > room) {
    size_t end = text.find(' ');
    for (size_t next = end; next != text.npos && display_width(text.substr(0, next)) <= room;
         next = text.find(' ', next + 1)) {
      end = next;
    }
    if (end == std::string_view::npos) break;
    put(text.substr(0, end), tone);
    page.put("\n" + std::string(indent, ' '));
    text.remove_prefix(end + 1);
  }
  put(text, tone);
  page.put('\n');
}

std::string TextPage::text_of(const Cell& cell, Unit unit) {
  shown.stuck |= cell.stuck();
  if (cell.known()) {
    shown.lower_bound |= cell.marks.lower_bound();
    shown.estimate |= cell.marks.estimate;
    shown.gap |= cell.marks.gap;
  }
  return cell_text(cell, unit);
}

std::string heading_of(const Column& column) {
  if (!column.heading.empty()) return printable(column.heading);
  if (column.key.empty() && column.unit == Unit::Port) return "port";
  std::string heading = printable(column.key);
  std::ranges::replace(heading, '_', ' ');
  return heading;
}

size_t write_grid(const Table& table, TextPage& page) {
  GridWriter writer(table, page);
  writer.add_all(table);
  return writer.finish();
}

}  // namespace perfmgr::reports
