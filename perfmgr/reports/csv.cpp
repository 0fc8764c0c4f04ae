#include <fmt/ranges.h>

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
      page_.put(text_field(printable(key)));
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
  std::string text_field(std::string_view text) const override {
    std::string field = looks_like_formula(text) ? "'" : "";
    if (text.find_first_of(",\";") == std::string_view::npos) return field.append(text);
    for (size_t i = 0; i < text.size(); ++i) {
      field += text[i];
      if (text[i] == '"') field += '"';
      if (text[i] == ';' && looks_like_formula(text.substr(i + 1))) field += '\'';
    }
    return '"' + field + '"';
  }

  std::string words_field(const Words& words) const override {
    return text_field(printable(fmt::to_string(fmt::join(words, " "))));
  }

  void put_nested(const Table& table) override {
    StringOutput json;
    Page page(json, {});
    write_json_array(table, page);
    page.flush();
    page_.put(text_field(json.text));
  }
};

}  // namespace

void write_csv(const Table& table, Page& page) { CsvWriter(table.columns, page).add_all(table); }

}  // namespace perfmgr::reports
