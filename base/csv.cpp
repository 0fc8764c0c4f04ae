#include "base/csv.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace perfmgr {
namespace {

void skip_space(std::string_view& text, char separator) {
  while (!text.empty() && text[0] != separator && (text[0] == ' ' || text[0] == '\t')) {
    text.remove_prefix(1);
  }
}

bool ends_cell(std::string_view text, char separator) {
  return text.empty() || text[0] == separator || text[0] == '\n';
}

// From after the opening quote. A quote closes the cell only if nothing else follows it there.
void take_quoted(std::string_view& text, char separator, std::string& cell) {
  while (true) {
    const size_t quote = text.find('"');
    if (quote == text.npos) throw Error("a quote is opened and never closed.");
    cell += text.substr(0, quote);
    text.remove_prefix(quote + 1);
    std::string_view after = text;
    skip_space(after, separator);
    if (ends_cell(after, separator)) {
      text = after;
      return;
    }
    if (text[0] == '"') text.remove_prefix(1);
    cell += '"';
  }
}

}  // namespace

void take_csv_row(std::string_view& text, char separator, std::vector<std::string>& cells) {
  size_t count = 0;  // the strings are reused, since a file may have a million rows
  for (bool more = true; more;) {
    if (count == cells.size()) cells.emplace_back();
    std::string& cell = cells[count++];
    skip_space(text, separator);
    if (text.starts_with('"')) {
      text.remove_prefix(1);
      cell.clear();
      take_quoted(text, separator, cell);
      cell = std::string(trim(cell));
    } else {
      size_t end = 0;
      while (end < text.size() && text[end] != separator && text[end] != '\n') ++end;
      cell = trim(text.substr(0, end));
      text.remove_prefix(end);
    }
    more = text.starts_with(separator);
    if (!text.empty()) text.remove_prefix(1);
  }
  cells.resize(count);
}

void for_each_csv_row(std::string_view text, char separator, std::string_view source,
                      const std::function<void(std::span<const std::string>, size_t)>& visit) {
  std::vector<std::string> cells;
  for (size_t line = 1; !text.empty();) {
    const std::string_view before = text;
    try {
      take_csv_row(text, separator, cells);
      if (!std::ranges::all_of(cells, &std::string::empty)) visit(cells, line);
    } catch (const Error& error) {
      throw Error("{}:{}: {}", source, line, error.what());
    }
    line += std::ranges::count(before.substr(0, before.size() - text.size()), '\n');
  }
}

std::string column_key(std::string_view name) {
  std::string key;
  for (const unsigned char c : name) {
    if (c < 0x80 && std::isalnum(c)) key += char(std::tolower(c));
  }
  return key;
}

}  // namespace perfmgr
