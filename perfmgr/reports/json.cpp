#include <algorithm>

#include "base/text.h"
#include "perfmgr/reports/exact_writer.h"

// Written as it goes, since a document tree of an export would not fit in memory.
namespace perfmgr::reports {
namespace {

// Printable text has nothing else that needs an escape.
std::string in_quotes(std::string_view printable_text) {
  std::string text = "\"";
  for (const char c : printable_text) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
  return text += '"';
}

std::string member(std::string_view key) { return in_quotes(printable(key)) + ":"; }

std::string array_of(const Words& words) {
  std::string text;
  for (const std::string& word : words)
    text += (text.empty() ? "" : ",") + in_quotes(printable(word));
  return "[" + text + "]";
}

// The text before the first row, before each later one, between fields, and after each row.
struct Punctuation {
  std::string_view first, later, between, after;
};
constexpr Punctuation kArray{"\n  {", ",\n  {", ",", "}"};
constexpr Punctuation kOneLine{"{", ",{", ",", "}"};
constexpr Punctuation kLines{"{", "{", ",", "}\n"};
constexpr Punctuation kMembers{" ", "", ",\n ", ",\n"};

class JsonWriter final : public ExactWriter {
 public:
  JsonWriter(std::span<const Column> columns, Punctuation punctuation, Page& page)
      : ExactWriter(columns, {"null", "\""}, page), punctuation_(punctuation) {
    for (const std::string& key : keys_) {
      prefixes_.push_back(std::string(prefixes_.empty() ? "" : punctuation.between) + member(key));
    }
  }

  void add(std::span<const Cell> row) override {
    page_.put(std::exchange(punctuation_.first, punctuation_.later));
    ExactWriter::add(row);
    page_.put(punctuation_.after);
    page_.flush_if_full();
  }

 private:
  std::string text_field(std::string_view text) const override { return in_quotes(text); }
  std::string words_field(const Words& words) const override { return array_of(words); }
  void put_nested(const Table& table) override { write_json_array(table, page_); }

  Punctuation punctuation_;
};

void put_table(const Table& table, Punctuation punctuation, Page& page) {
  JsonWriter(table.columns, punctuation, page).add_all(table);
}

}  // namespace

void write_json_array(const Table& table, Page& page) {
  page.put('[');
  put_table(table, kOneLine, page);
  page.put(']');
}

void write_json(const Report& report, Tables tables, Page& page) {
  if (tables.size() == 1 && tables[0]->endless) return put_table(*tables[0], kLines, page);
  const auto for_programs = [](const Fact& fact) {
    return fact.column.audience != Audience::People;
  };
  page.put("{\n");
  if (!report.summary.empty()) {
    page.put(" " + member("summary") + in_quotes(printable(report.summary)) + ",\n");
  }
  if (!report.text.empty()) {
    page.put(" " + member("text") + array_of(report.text) + ",\n");
  }
  if (std::ranges::any_of(report.facts, for_programs)) {
    put_table(facts_as_table(report), kMembers, page);
  }
  for (const Table* table : tables) {
    page.put(" " + member(table->key) + "[");
    put_table(*table, kArray, page);
    page.put("],\n");
  }
  page.put(" " + member("notes") + array_of(std::exchange(page.notes, {})) + "\n}\n");
}

}  // namespace perfmgr::reports
