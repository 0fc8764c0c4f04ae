#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "fabric/identity.h"
#include "perfmgr/import/text_file.h"

// The tables of ibdiagnet2.db_csv, each between START_NAME and END_NAME. Versions differ in which
// there are, in their columns, and in how those are spelled, so columns are found by column_key().
namespace perfmgr::imports {

class Row {
 public:
  // None if the table has none of the columns.
  std::optional<size_t> column(std::initializer_list<std::string_view> keys) const;
  std::optional<size_t> column(std::string_view key) const { return column({key}); }

  // Empty, or none, if the column or its value is missing. Throws Error for any other text that is
  // not a number up to `most`.
  std::string_view text(std::string_view key) const;
  std::optional<uint64_t> number(std::optional<size_t> column, uint64_t most = UINT64_MAX) const;
  std::optional<uint64_t> number(std::string_view key, uint64_t most = UINT64_MAX) const {
    return number(column(key), most);
  }
  // Throws Error if it is missing.
  uint64_t required(std::initializer_list<std::string_view> keys, uint64_t most = UINT64_MAX) const;

  // What the row is about.
  Guid node() const { return Guid{required({"nodeguid"})}; }
  PortKey port() const { return {node(), uint8_t(required({"portnum", "portnumber"}, UINT8_MAX))}; }

 private:
  friend class Tables;

  std::string_view table_;
  std::vector<std::string> names_;
  std::map<std::string, size_t, std::less<>> columns_;
  std::vector<std::string> cells_;
};

class Tables {
 public:
  // Finds the tables. Throws Error, with the line, if one has no end or comes twice.
  explicit Tables(TextFile& file);

  bool has(std::string_view table) const { return starts_.contains(table); }

  // Does nothing if there is no such table. Errors get the line in front. A row that has more or
  // fewer cells than the header is an error, unless there is a `skipped` to count it in.
  void for_each_row(std::string_view table, const std::function<void(const Row&)>& visit,
                    size_t* skipped = nullptr);

 private:
  TextFile& file_;
  std::map<std::string, TextFile::Position, std::less<>> starts_;
};

}  // namespace perfmgr::imports
