#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "storage/database.h"

namespace perfmgr::storage {

// NULL, an integer, a real number or text. A blob comes as its hexadecimal digits.
using SqlValue = std::variant<std::monostate, int64_t, double, std::string>;

// The result of one statement of a user's, which may only read, with our own tables at hand.
// It is spooled to a temporary table, so that a slow consumer holds no transaction on the history.
// A connection has one at a time.
class SqlResult {
 public:
  // Throws UsageError for a mistake in the SQL.
  SqlResult(Database& database, const std::string& sql);

  const std::vector<std::string>& columns() const { return columns_; }
  bool next(std::vector<SqlValue>& row);

 private:
  std::vector<std::string> columns_;
  std::optional<Statement> rows_;
};

}  // namespace perfmgr::storage
