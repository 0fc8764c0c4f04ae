#include "storage/sql/sql_tables.h"

#include "base/log.h"
#include "storage/schema.h"
#include "storage/sql/sql_plan.h"
#include "storage/sqlite.h"

namespace perfmgr::storage {
namespace {

using namespace sql_column;

struct Table : sqlite3_vtab {
  sqlite3* connection;
  const Tier* tier;  // null for samples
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
    source = table.tier ? sum_rows(database, watch, *table.tier) : sample_rows(database, watch);
  }

  void refill() {
    rows.clear();
    next = 0;
    while (rows.empty() && source->fetch(rows)) {
    }
  }

  Database database;
  Watch watch;
  std::shared_ptr<PortCatalogue> catalogue;
  std::unique_ptr<RowSource> source;
  std::vector<Row> rows;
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

int connect(sqlite3* connection, void* tier, int, const char* const*, sqlite3_vtab** table,
            char**) {
  std::string columns =
      "time INTEGER, port_id INTEGER, node_guid TEXT, port INTEGER, node TEXT, host TEXT, "
      "name TEXT, seconds REAL, ";
  for (const Counter counter : kSweptCounters) {
    columns += fmt::format("{} INTEGER, ", info(counter).name);
  }
  columns += "flags TEXT";
  for (const Counter counter : kPeakCounters) {
    if (tier) columns += fmt::format(", peak_{}_per_second REAL", info(counter).name);
  }
  const int result = sqlite3_declare_vtab(connection, ("CREATE TABLE x (" + columns + ")").c_str());
  if (result == SQLITE_OK) *table = new Table{{}, connection, static_cast<const Tier*>(tier)};
  return result;
}

void give_text(sqlite3_context* context, const std::string& text) {
  sqlite3_result_text(context, text.data(), int(text.size()), SQLITE_TRANSIENT);
}

uint64_t unit_of(Counter counter) {
  return info(counter).unit == CounterUnit::Words ? kBytesPerWord : 1;
}

// SQLite's integers end at 2^63, so a larger count is given as a real number.
void give_count(sqlite3_context* context, const Summary& counts, Counter counter) {
  if (!counts.known.has(counter)) return;
  const uint64_t unit = unit_of(counter);
  const uint64_t sum = counts.sums[counter];
  if (sum > INT64_MAX / unit) return sqlite3_result_double(context, double(sum) * double(unit));
  sqlite3_result_int64(context, int64_t(sum * unit));
}

void give_peak(sqlite3_context* context, const Summary& counts, Counter counter) {
  const auto peak = counts.peak_rate(counter);
  if (peak) sqlite3_result_double(context, *peak * double(unit_of(counter)));
}

std::string flags_text(const Summary& counts) {
  std::string text = counts.gap ? " gap" : "";
  const CounterSet partial = counts.known & counts.unknown;
  for (const Counter counter : counts.cleared | counts.saturated | partial) {
    if (counts.cleared.has(counter)) text += fmt::format(" cleared:{}", info(counter).name);
    if (counts.saturated.has(counter)) text += fmt::format(" saturated:{}", info(counter).name);
    if (partial.has(counter)) text += fmt::format(" partial:{}", info(counter).name);
  }
  return text.erase(0, 1);
}

void give_column(const Cursor& cursor, sqlite3_context* context, int column) {
  const Row& row = cursor.rows[cursor.next];
  const PortCatalogue::Port& port = cursor.catalogue->ports()[row.port];
  if (is_text(column)) {
    if (const std::string text = port_text(port, column); !text.empty()) give_text(context, text);
  } else if (column == kTime) {
    sqlite3_result_int64(context, row.time.time_since_epoch().count());
  } else if (column == kPortId || column == kPort) {
    sqlite3_result_int64(context, column == kPortId ? row.port : port.number);
  } else if (column == kSeconds) {
    sqlite3_result_double(context, seconds_in(row.counts.covered));
  } else if (column < kFlags) {
    give_count(context, row.counts, static_cast<Counter>(column - kFirstCounter));
  } else if (column == kFlags) {
    give_text(context, flags_text(row.counts));
  } else {
    give_peak(context, row.counts, kPeakCounters[column - kFirstPeak]);
  }
}

int filter(sqlite3_vtab_cursor* handle, int number, const char* plan, int, sqlite3_value** values) {
  return guarded(handle->pVtab, [&] {
    Cursor& cursor = own(handle);
    cursor.source->start(follow_plan(number, plan, values, *cursor.catalogue));
    cursor.refill();
  });
}

sqlite3_module make_module() {
  sqlite3_module module{};
  module.xConnect = connect;
  module.xFilter = filter;
  module.xBestIndex = [](sqlite3_vtab* table, sqlite3_index_info* index) {
    return guarded(table, [&] { choose_plan(*index); });
  };
  module.xDisconnect = [](sqlite3_vtab* table) {
    delete static_cast<Table*>(table);
    return SQLITE_OK;
  };
  module.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
    return guarded(table, [&] { *cursor = new Cursor(*static_cast<Table*>(table)); });
  };
  module.xClose = [](sqlite3_vtab_cursor* cursor) {
    for (const std::string& damage : own(cursor).watch.damage) log::warning("{}", damage);
    delete &own(cursor);
    return SQLITE_OK;
  };
  module.xNext = [](sqlite3_vtab_cursor* cursor) {
    if (++own(cursor).next < own(cursor).rows.size()) return SQLITE_OK;
    return guarded(cursor->pVtab, [&] { own(cursor).refill(); });
  };
  module.xEof = [](sqlite3_vtab_cursor* cursor) { return int{own(cursor).rows.empty()}; };
  module.xColumn = [](sqlite3_vtab_cursor* cursor, sqlite3_context* context, int column) {
    return guarded(cursor->pVtab, [&] { give_column(own(cursor), context, column); });
  };
  // SQLite joins the halves of an OR by it, so a row must have the same one in every plan.
  module.xRowid = [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
    *id = own(cursor).rows[own(cursor).next].identity;
    return SQLITE_OK;
  };
  return module;
}

}  // namespace

void register_sql_tables(Database& database) {
  static const sqlite3_module kModule = make_module();
  const auto add = [&](const char* name, const Tier* tier) {
    sqlite3_create_module(database.handle(), name, &kModule, const_cast<Tier*>(tier));
  };
  add("samples", nullptr);
  add("sums_5m", &kMinutesTier);
  add("sums_1h", &kHoursTier);
}

}  // namespace perfmgr::storage
