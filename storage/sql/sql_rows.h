#pragma once

#include <memory>

#include "storage/query.h"
#include "storage/sql/port_catalogue.h"

struct sqlite3_context;
struct sqlite3_index_info;
struct sqlite3_value;

// What differs between the virtual tables. sql_tables.cpp has what they share.
namespace perfmgr::storage {

// The rows of one cursor, a few at a time.
class SqlRows {
 public:
  virtual ~SqlRows() = default;

  // With what the table's `choose_plan` left. Can be called again and again.
  virtual void start(int number, std::string_view plan, sqlite3_value** values) = 0;
  // Replaces the rows at hand with the next, and returns how many they are; 0 at the end.
  virtual size_t fetch() = 0;
  virtual void give(size_t row, int column, sqlite3_context* context) const = 0;
  // SQLite joins the halves of an OR by it, so a row must have the same one in every plan. A table
  // WITHOUT ROWID needs none.
  virtual int64_t identity(size_t /*row*/) const { return 0; }
};

struct SqlTable {
  const char* name;
  std::string definition;  // what follows "CREATE TABLE name"
  std::function<void(sqlite3_index_info&)> choose_plan;
  std::function<std::unique_ptr<SqlRows>(Database&, ReadObserver&, PortCatalogue&)> open;
};

// `samples` and its sums.
std::vector<SqlTable> count_tables();
// `details`, `slow_samples` and their sums.
std::vector<SqlTable> slow_series_tables();

// For the columns that tables share: from sql_column::kPortId to kName.
void give_port(sqlite3_context* context, const PortCatalogue& catalogue, PortId port, int column);
void give_text(sqlite3_context* context, std::string_view text);
// SQLite's integers end at 2^63, so a larger count is given as a real number.
void give_count(sqlite3_context* context, __int128_t count);

inline constexpr std::string_view kLeadingSqlColumns =
    "time INTEGER, port_id INTEGER, node_guid TEXT, port INTEGER, node TEXT, host TEXT, "
    "name TEXT, seconds REAL";

}  // namespace perfmgr::storage
