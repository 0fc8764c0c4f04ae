#include "perfmgr/import/tables.h"

#include <algorithm>

#include "base/csv.h"
#include "base/text.h"

namespace perfmgr::imports {
namespace {

// The NAME of "START_NAME". A spreadsheet pads such a line with commas.
std::optional<std::string_view> name_after(std::string_view mark, std::string_view line) {
  if (!line.starts_with(mark)) return {};
  line = line.substr(mark.size(), line.find_last_not_of(", \t") + 1 - mark.size());
  return line.find(',') == line.npos ? std::optional(line) : std::nullopt;
}

}  // namespace

std::optional<size_t> Row::column(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) {
    if (const auto found = columns_.find(key); found != columns_.end()) return found->second;
  }
  return {};
}

std::string_view Row::text(std::string_view key) const {
  const auto at = column(key);
  return at && !is_missing(cells_[*at]) ? cells_[*at] : std::string_view();
}

std::optional<uint64_t> Row::number(std::optional<size_t> column, uint64_t most) const {
  if (!column || is_missing(cells_[*column])) return {};
  const auto value = parse_integer(cells_[*column]);
  if (value && *value <= most) return value;
  throw Error("{} is '{:.40}', which is not a whole number{}.", printable(names_[*column]),
              printable(cells_[*column]), value ? fmt::format(" up to {}", most) : "");
}

uint64_t Row::required(std::initializer_list<std::string_view> keys, uint64_t most) const {
  const auto at = column(keys);
  if (!at) throw Error("the header of {} has no column '{}'.", table_, *keys.begin());
  const auto value = number(at, most);
  if (!value) throw Error("the row has no value for {}.", printable(names_[*at]));
  return *value;
}

Tables::Tables(TextFile& file) : file_(file) {
  file.locate_errors([&] {
    constexpr size_t kMostTables = 10'000;
    std::string open;
    while (const auto line = file.next_line()) {
      if (const auto started = name_after("START_", *line)) {
        if (!open.empty()) throw Error("END_{} is missing before this line.", printable(open));
        open = *started;
        if (!starts_.emplace(open, file.position()).second) {
          throw Error("the table {} comes twice. Keep one run in a file.", printable(open));
        }
        if (starts_.size() > kMostTables) throw Error("there are over {} tables.", kMostTables);
      } else if (const auto ended = name_after("END_", *line)) {
        if (*ended != open) throw Error("this ends a table that has not started.");
        open.clear();
      }
    }
    if (!open.empty()) {
      throw Error("the file ends inside the table {}, so it is cut short. Copy it again.",
                  printable(open));
    }
  });
}

void Tables::for_each_row(std::string_view table, const std::function<void(const Row&)>& visit,
                          size_t* skipped) {
  const auto start = starts_.find(table);
  if (start == starts_.end()) return;
  file_.seek(start->second);
  file_.locate_errors([&] {
    Row row;
    row.table_ = table;
    std::vector<std::string>& cells = row.cells_;
    for (auto line = file_.next_line(); line && !name_after("END_", *line);
         line = file_.next_line()) {
      if (line->starts_with('#')) continue;
      take_csv_row(*line, ',', cells);
      while (cells.size() > row.names_.size() && cells.back().empty()) cells.pop_back();
      if (std::ranges::all_of(cells, &std::string::empty)) continue;
      if (row.names_.empty()) {
        row.names_ = cells;
        for (size_t i = 0; i < cells.size(); ++i) row.columns_.emplace(column_key(cells[i]), i);
      } else if (cells.size() == row.names_.size()) {
        visit(row);
      } else if (skipped) {
        ++*skipped;
      } else {
        throw Error("the row has {} values, and the header of {} has {}.", cells.size(), table,
                    row.names_.size());
      }
    }
  });
}

}  // namespace perfmgr::imports
