#include "storage/sql/sql_tables.h"

#include "base/log.h"
#include "storage/schema.h"
#include "storage/sql/sql_plan.h"
#include "storage/sql/sql_rows.h"
#include "storage/sqlite.h"

namespace perfmgr::storage {
namespace {

struct Table : sqlite3_vtab {
  sqlite3* connection;
  const SqlTable* info;
  // A correlated subquery opens a cursor for each row, so they share this until the file changes.
  std::shared_ptr<PortCatalogue> catalogue;
  std::optional<int64_t> catalogue_version;
};

struct Cursor : sqlite3_vtab_cursor {
  explicit Cursor(Table& table) : sqlite3_vtab_cursor{}, database(table.connection) {
    const auto version = database.integer("PRAGMA data_version");
    if (table.catalogue_version != version) {
      require_history(database);
      table.catalogue = std::make_shared<PortCatalogue>(database);
      table.catalogue_version = version;
    }
    catalogue = table.catalogue;
    rows = table.info->open(database, observer, *catalogue);
  }

  void refill() {
    next = count = 0;
    count = rows->fetch();
  }

  Database database;
  ReadObserver observer;
  std::shared_ptr<PortCatalogue> catalogue;
  std::unique_ptr<SqlRows> rows;
  size_t count = 0;  // of the rows at hand
  size_t next = 0;
};

Cursor& own(sqlite3_vtab_cursor* cursor) { return *static_cast<Cursor*>(cursor); }

// No exception may pass through SQLite.
template <typename Work>
int guarded(sqlite3_vtab* table, Work work) {
  try {
    work();
    return SQLITE_OK;
  } catch (const std::exception& error) {
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = sqlite3_mprintf("%s", error.what());
    return SQLITE_ERROR;
  }
}

int connect(sqlite3* connection, void* given, int, const char* const*, sqlite3_vtab** table,
            char**) {
  const auto* info = static_cast<const SqlTable*>(given);
  const int result =
      sqlite3_declare_vtab(connection, ("CREATE TABLE x " + info->definition).c_str());
  if (result == SQLITE_OK) *table = new Table{{}, connection, info};
  return result;
}

int filter(sqlite3_vtab_cursor* handle, int number, const char* plan, int, sqlite3_value** values) {
  return guarded(handle->pVtab, [&] {
    Cursor& cursor = own(handle);
    cursor.rows->start(number, plan, values);
    cursor.refill();
  });
}

sqlite3_module make_module() {
  sqlite3_module module{};
  module.xConnect = connect;
  module.xFilter = filter;
  module.xBestIndex = [](sqlite3_vtab* table, sqlite3_index_info* index) {
    return guarded(table, [&] { static_cast<Table*>(table)->info->choose_plan(*index); });
  };
  module.xDisconnect = [](sqlite3_vtab* table) {
    delete static_cast<Table*>(table);
    return SQLITE_OK;
  };
  module.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
    return guarded(table, [&] { *cursor = new Cursor(*static_cast<Table*>(table)); });
  };
  module.xClose = [](sqlite3_vtab_cursor* cursor) {
    for (const std::string& damage : own(cursor).observer.damage) log::warning("{}", damage);
    delete &own(cursor);
    return SQLITE_OK;
  };
  module.xNext = [](sqlite3_vtab_cursor* cursor) {
    if (++own(cursor).next < own(cursor).count) return SQLITE_OK;
    return guarded(cursor->pVtab, [&] { own(cursor).refill(); });
  };
  module.xEof = [](sqlite3_vtab_cursor* cursor) { return int{own(cursor).count == 0}; };
  module.xColumn = [](sqlite3_vtab_cursor* cursor, sqlite3_context* context, int column) {
    return guarded(cursor->pVtab,
                   [&] { own(cursor).rows->give(own(cursor).next, column, context); });
  };
  module.xRowid = [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
    *id = own(cursor).rows->identity(own(cursor).next);
    return SQLITE_OK;
  };
  return module;
}

}  // namespace

void give_text(sqlite3_context* context, std::string_view text) {
  sqlite3_result_text(context, text.data(), int(text.size()), SQLITE_TRANSIENT);
}

void give_count(sqlite3_context* context, __int128_t count) {
  if (count > INT64_MAX) return sqlite3_result_double(context, double(count));
  sqlite3_result_int64(context, int64_t(count));
}

void give_port(sqlite3_context* context, const PortCatalogue& catalogue, PortId id, int column) {
  const PortCatalogue::Port& port = catalogue.ports()[id];
  if (!sql_column::is_text(column)) {
    sqlite3_result_int64(context, column == sql_column::kPortId ? id : port.number);
  } else if (const std::string text = port_text(port, column); !text.empty()) {
    give_text(context, text);
  }
}

void register_sql_tables(Database& database) {
  static const sqlite3_module kModule = make_module();
  static std::array tables{count_tables(), slow_series_tables()};
  for (std::vector<SqlTable>& some : tables) {
    for (SqlTable& table : some)
      sqlite3_create_module(database.handle(), table.name, &kModule, &table);
  }
}

}  // namespace perfmgr::storage
