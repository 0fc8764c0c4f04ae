#include "storage/samples_table.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/log.h"
#include "storage/sample_cursor.h"
#include "storage/schema.h"
#include "storage/sqlite.h"

namespace perfmgr::storage {
namespace {

enum Column { kTime, kPortId, kNodeGuid, kPort, kNode, kHost, kName, kSeconds, kFirstCounter };
constexpr int kFlags = kFirstCounter + kSweptCount;

// In a plan, each constraint is one letter: its column's number, or one of these.
constexpr char kNotBefore = '>';
constexpr char kNotAfter = '<';
constexpr char kFirstColumn = '0';

struct Table : sqlite3_vtab {
  sqlite3* connection;
};

struct Cursor : sqlite3_vtab_cursor {
  explicit Cursor(sqlite3* connection) : sqlite3_vtab_cursor{}, database(connection) {
    require_current_format(database);
    samples.emplace(database);
  }
  Database database;
  std::optional<SampleCursor> samples;
};

SampleCursor& samples_of(sqlite3_vtab_cursor* cursor) {
  return *static_cast<Cursor*>(cursor)->samples;
}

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

int connect(sqlite3* connection, void*, int, const char* const*, sqlite3_vtab** table, char**) {
  std::string columns;
  for (const Counter counter : kSweptCounters)
    columns += fmt::format("{} INTEGER, ", info(counter).name);
  const std::string declaration = fmt::format(
      "CREATE TABLE x (time INTEGER, port_id INTEGER, node_guid TEXT, port INTEGER, node TEXT, "
      "host TEXT, name TEXT, seconds REAL, {}flags TEXT)",
      columns);
  const int result = sqlite3_declare_vtab(connection, declaration.c_str());
  if (result == SQLITE_OK) *table = new Table{{}, connection};
  return result;
}

std::optional<char> letter_for(sqlite3_index_info* index, int number) {
  const auto& constraint = index->aConstraint[number];
  if (!constraint.usable || constraint.iColumn < 0 || constraint.iColumn > kName) return {};
  const int operation = constraint.op;
  if (operation == SQLITE_INDEX_CONSTRAINT_EQ) {
    if (sqlite3_stricmp(sqlite3_vtab_collation(index, number), "BINARY") != 0) return {};
    return char(kFirstColumn + constraint.iColumn);
  }
  if (constraint.iColumn != kTime) return {};
  if (operation == SQLITE_INDEX_CONSTRAINT_GT || operation == SQLITE_INDEX_CONSTRAINT_GE)
    return kNotBefore;
  if (operation == SQLITE_INDEX_CONSTRAINT_LT || operation == SQLITE_INDEX_CONSTRAINT_LE)
    return kNotAfter;
  return {};
}

// SQLite tests every constraint again, so a plan only has to leave out nothing that matches.
int best_index(sqlite3_vtab*, sqlite3_index_info* index) {
  std::string plan;
  double rows = 1e12;
  for (int i = 0; i < index->nConstraint; ++i) {
    const auto letter = letter_for(index, i);
    if (!letter) continue;
    plan += *letter;
    index->aConstraintUsage[i].argvIndex = int(plan.size());
    const bool loose =
        *letter == kNotBefore || *letter == kNotAfter || *letter == kFirstColumn + kPort;
    rows /= loose ? 10 : 10'000;
  }
  index->idxNum = int(low_set(index->colUsed >> kFirstCounter).bits());
  index->idxStr = sqlite3_mprintf("%s", plan.c_str());
  index->needToFreeIdxStr = 1;
  index->estimatedCost = rows;
  index->estimatedRows = int64_t(rows) + 1;
  return SQLITE_OK;
}

const std::string* text_column(const SampleCursor::NamedPort& port, int column) {
  return column == kNodeGuid ? &port.node_guid
         : column == kNode   ? &port.node
         : column == kHost   ? &port.host
         : column == kName   ? &port.name
                             : nullptr;
}

// False only if it is certain that they differ.
bool may_equal(const SampleCursor::NamedPort& port, int column, sqlite3_value* value) {
  if (const std::string* text = text_column(port, column)) {
    return sqlite3_value_type(value) != SQLITE_TEXT ||
           *text == reinterpret_cast<const char*>(sqlite3_value_text(value));
  }
  return sqlite3_value_numeric_type(value) != SQLITE_INTEGER ||
         sqlite3_value_int64(value) == (column == kPortId ? port.id : port.key.number);
}

void narrow(Period& period, char letter, sqlite3_value* value) {
  const int type = sqlite3_value_numeric_type(value);
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
    // Text compares as later than every number, which would give all rows or none without a word.
    if (type == SQLITE_NULL) return;
    throw Error(
        "time is in milliseconds since 1970. Compare it with 1000 * unixepoch('2027-01-31 "
        "14:00').");
  }
  const Time time{Milliseconds(int64_t(std::clamp(sqlite3_value_double(value), 0.0, 0x1p52)))};
  if (letter != kNotAfter) period.since = std::max(period.since, time);
  if (letter != kNotBefore) period.until = std::min(period.until, time + Milliseconds(1));
}

void warn_of_damage(SampleCursor& samples) {
  for (const std::string& damage : samples.take_damage()) log::warning("{}", damage);
}

int filter(sqlite3_vtab_cursor* cursor, int counters, const char* plan, int count,
           sqlite3_value** values) {
  return guarded(cursor->pVtab, [&] {
    Period period = Period::everything();
    std::vector<std::pair<int, sqlite3_value*>> equalities;
    for (int i = 0; i < count; ++i) {
      if (plan[i] == kNotBefore || plan[i] == kNotAfter || plan[i] == kFirstColumn + kTime) {
        narrow(period, plan[i], values[i]);
      } else {
        equalities.emplace_back(plan[i] - kFirstColumn, values[i]);
      }
    }
    const auto wanted = [&](const SampleCursor::NamedPort& port) {
      return std::ranges::all_of(equalities, [&](const auto& equality) {
        return may_equal(port, equality.first, equality.second);
      });
    };
    samples_of(cursor).start(wanted, period, CounterSet::from_bits(counters));
  });
}

void give_text(sqlite3_context* context, const std::string& text) {
  sqlite3_result_text(context, text.data(), int(text.size()), SQLITE_TRANSIENT);
}

// SQLite's integers end at 2^63, so a larger count is given as a real number.
void give_count(sqlite3_context* context, const Sample& sample, Counter counter) {
  if (!sample.known.has(counter)) return;
  const uint64_t unit = info(counter).unit == CounterUnit::Words ? kBytesPerWord : 1;
  const uint64_t delta = sample.deltas[counter];
  if (delta > INT64_MAX / unit) return sqlite3_result_double(context, double(delta) * double(unit));
  sqlite3_result_int64(context, int64_t(delta * unit));
}

std::string flags_text(const Sample& sample) {
  std::string text = sample.gap ? " gap" : "";
  for (const Counter counter : sample.cleared | sample.saturated) {
    if (sample.cleared.has(counter)) text += fmt::format(" cleared:{}", info(counter).name);
    if (sample.saturated.has(counter)) text += fmt::format(" saturated:{}", info(counter).name);
  }
  return text.erase(0, 1);
}

int column(sqlite3_vtab_cursor* cursor, sqlite3_context* context, int number) {
  return guarded(cursor->pVtab, [&] {
    const Sample& sample = samples_of(cursor).sample();
    const SampleCursor::NamedPort& port = samples_of(cursor).port();
    if (const std::string* text = text_column(port, number)) {
      if (!text->empty()) give_text(context, *text);
    } else if (number == kTime) {
      sqlite3_result_int64(context, sample.time.time_since_epoch().count());
    } else if (number == kPortId || number == kPort) {
      sqlite3_result_int64(context, number == kPortId ? port.id : port.key.number);
    } else if (number == kSeconds) {
      sqlite3_result_double(context, seconds_in(sample.duration));
    } else if (number == kFlags) {
      give_text(context, flags_text(sample));
    } else {
      give_count(context, sample, static_cast<Counter>(number - kFirstCounter));
    }
  });
}

sqlite3_module make_module() {
  sqlite3_module module{};
  module.xConnect = connect;
  module.xBestIndex = best_index;
  module.xFilter = filter;
  module.xColumn = column;
  module.xDisconnect = [](sqlite3_vtab* table) {
    delete static_cast<Table*>(table);
    return SQLITE_OK;
  };
  module.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
    return guarded(table, [&] { *cursor = new Cursor(static_cast<Table*>(table)->connection); });
  };
  module.xClose = [](sqlite3_vtab_cursor* cursor) {
    warn_of_damage(samples_of(cursor));
    delete static_cast<Cursor*>(cursor);
    return SQLITE_OK;
  };
  module.xNext = [](sqlite3_vtab_cursor* cursor) {
    return guarded(cursor->pVtab, [&] { samples_of(cursor).advance(); });
  };
  module.xEof = [](sqlite3_vtab_cursor* cursor) { return int{samples_of(cursor).done()}; };
  // SQLite joins the halves of an OR by it, so a sample must have the same one in every plan.
  module.xRowid = [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
    *id = samples_of(cursor).identity();
    return SQLITE_OK;
  };
  return module;
}

}  // namespace

void register_samples_table(Database& database) {
  static const sqlite3_module kModule = make_module();
  sqlite3_create_module(database.handle(), "samples", &kModule, nullptr);
}

}  // namespace perfmgr::storage
