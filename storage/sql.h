#pragma once

#include <functional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "storage/database.h"

namespace perfmgr::storage {

// NULL, an integer, a real number or text. A blob comes as its hexadecimal digits.
using SqlValue = std::variant<std::monostate, int64_t, double, std::string>;

// Runs one statement of a user's, which may only read, with the `samples` table at hand. The result
// is spooled to a temporary file, so that no transaction is held while the visitors run.
// `visit_columns` is called once, first. Throws UsageError for a mistake in the SQL.
void run_sql(Database& database, const std::string& sql,
             const std::function<void(const std::vector<std::string>&)>& visit_columns,
             const std::function<void(std::span<const SqlValue>)>& visit_row);

}  // namespace perfmgr::storage
