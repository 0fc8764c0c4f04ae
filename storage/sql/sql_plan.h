#pragma once

#include "storage/sql/port_catalogue.h"
#include "storage/sql/row_source.h"

struct sqlite3_index_info;
struct sqlite3_value;

// Which of a statement's constraints limit what is read. SQLite tests each again, so a plan only
// has to leave out no row that matches.
namespace perfmgr::storage {

namespace sql_column {
enum : int { kTime, kPortId, kNodeGuid, kPort, kNode, kHost, kName, kSeconds, kFirstCounter };
inline constexpr int kFlags = kFirstCounter + kSweptCount;
inline constexpr int kFirstPeak = kFlags + 1;

constexpr bool is_text(int column) {
  return column == kNodeGuid || column == kNode || column == kHost || column == kName;
}
}  // namespace sql_column

// The value in one of the text columns; empty for NULL.
std::string port_text(const PortCatalogue::Port& port, int column);

// For xBestIndex, of a table whose columns before `end` are those above. Returns how many values
// the plan takes.
int choose_plan(sqlite3_index_info& index, int end);

// For xFilter, with what choose_plan() left. Throws Error for a value that can only be a mistake.
RowQuery follow_plan(int number, std::string_view plan, sqlite3_value** values,
                     PortCatalogue& catalogue);

}  // namespace perfmgr::storage
