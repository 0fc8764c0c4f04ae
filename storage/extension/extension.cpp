#include "storage/schema.h"
#include "storage/sql/sql_tables.h"
#include "storage/sqlite.h"

SQLITE_EXTENSION_INIT1

// SQLite derives this name from the file's, perfmgr.so.
extern "C" [[gnu::visibility("default")]] int sqlite3_perfmgr_init(
    sqlite3* connection, char**, const sqlite3_api_routines* routines) {
  SQLITE_EXTENSION_INIT2(routines)
  perfmgr::storage::Database database(connection);
  perfmgr::storage::register_sql_tables(database);
  try {
    perfmgr::storage::present_current_format(database);
  } catch (const std::exception&) {
    // A query on one of our tables says what is wrong with the file.
  }
  return SQLITE_OK;
}
