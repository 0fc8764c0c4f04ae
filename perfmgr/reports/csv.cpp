#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "perfmgr/reports/exact_writer.h"

namespace perfmgr::reports {
namespace {

bool looks_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of(" \"");
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

class CsvWriter final : public ExactWriter {
 public:
  CsvWriter(std::span<const Column> columns, Page& page) : ExactWriter(columns, {"", ""}, page) {
    for (const std::string& key : keys_) {
      prefixes_.emplace_back(prefixes_.empty() ? "" : ",");
      page_.put(prefixes_.back());
      put_text(printable(key));
    }
    page_.put('\n');
  }

  void add(std::span<const Cell> row) override {
    ExactWriter::add(row);
    page_.put('\n');
    page_.flush_if_full();
  }

 private:
  // A spreadsheet runs what looks like a formula, quoted or not, unless an apostrophe comes first.
  // In many locales it starts a cell at each semicolon too.
  void put_text(std::string_view text) override {
    const bool quoted =
        std::ranges::any_of(text, [](char c) { return c == ',' || c == '"' || c == ';'; });
    if (quoted) page_.put('"');
    if (looks_like_formula(text)) page_.put('\'');
    if (!quoted) return page_.put(text);
    for (size_t i = 0; i < text.size(); ++i) {
      page_.put(text[i]);
      if (text[i] == '"') page_.put('"');
      if (text[i] == ';' && looks_like_formula(text.substr(i + 1))) page_.put('\'');
    }
    page_.put('"');
  }

  void put_words(const Words& words) override {
    if (!words.empty()) put_text(printable(fmt::to_string(fmt::join(words, " "))));
  }
};

}  // namespace

void write_csv(const Table& table, Page& page) { CsvWriter(table.columns, page).add_all(table); }

}  // namespace perfmgr::reports
