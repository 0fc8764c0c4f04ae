#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/error.h"
#include "base/time.h"
#include "fabric/identity.h"

struct sqlite3;
struct sqlite3_stmt;

namespace perfmgr::storage {

class Database;

// Whatever SQLite refuses. The message names the file.
class DatabaseError : public Error {
 public:
  DatabaseError(int code, std::string_view message) : Error("{}", message), code(code) {}
  bool busy() const;  // another connection would not let go
  bool corrupt() const;

  int code;  // SQLite's primary result code
};

// A prepared statement. It must not outlive its database.
class Statement {
 public:
  Statement(Database& database, std::string_view sql);
  Statement(Statement&& other) noexcept;
  ~Statement();

  // Rewinds the statement and sets its parameters, in order. Integers and enumerations are stored
  // as their 64 bits, times and durations as milliseconds, an empty optional as NULL.
  template <typename... Values>
  Statement& bind(const Values&... values) {
    rewind();
    [[maybe_unused]] int position = 0;
    (set(++position, values), ...);
    return *this;
  }

  // Moves to the next row; false when there is none.
  bool step();
  void run();

  // Columns count from 0. NULL reads as 0 or empty.
  bool is_null(int column) const;
  int64_t integer(int column) const;
  double real(int column) const;
  std::string text(int column) const;
  std::span<const uint8_t> blob(int column) const;  // valid until the next step
  Time time(int column) const { return Time(Milliseconds(integer(column))); }
  Guid guid(int column) const { return static_cast<Guid>(integer(column)); }
  // From a GUID's column and the one after it.
  PortKey port(int column) const { return {guid(column), uint8_t(integer(column + 1))}; }
  std::optional<PortKey> optional_port(int column) const {
    return is_null(column) ? std::nullopt : std::optional(port(column));
  }
  sqlite3_stmt* handle() const { return handle_; }

 private:
  void rewind();
  void set(int position, std::nullopt_t);
  void set(int position, int64_t value);
  void set(int position, double value);
  void set(int position, std::string_view text);
  void set(int position, std::span<const uint8_t> blob);
  void set(int position, Milliseconds value) { set(position, int64_t{value.count()}); }
  void set(int position, Time value) { set(position, value.time_since_epoch()); }
  template <typename T>
  void set(int position, T value) requires std::is_integral_v<T> || std::is_enum_v<T> {
    set(position, static_cast<int64_t>(value));
  }
  template <typename T>
  void set(int position, const std::optional<T>& value) {
    value ? set(position, *value) : set(position, std::nullopt);
  }

  Database* database_;
  sqlite3_stmt* handle_ = nullptr;
  sqlite3_stmt** shelf_;  // where it goes back for the next use of the same SQL
};

// The two columns of a port that may be absent.
inline std::optional<Guid> guid_column(const std::optional<PortKey>& port) {
  return port ? std::optional(port->node) : std::nullopt;
}
inline std::optional<uint8_t> number_column(const std::optional<PortKey>& port) {
  return port ? std::optional(port->number) : std::nullopt;
}

enum class Access { Read, Write };

// One SQLite connection, for one thread at a time. It waits some seconds for another's lock.
// It never moves the log into the file by itself: before 3.51.3, SQLite can damage a file in which
// two connections do. The Store has its own do so.
// storage/schema.h opens one and checks that the file is ours.
class Database {
 public:
  static constexpr std::chrono::seconds kUsualLockWait{10};

  // The file must exist.
  Database(const std::string& path, Access access);
  // Borrows a connection that someone else closes, and whose transactions are theirs.
  explicit Database(sqlite3* borrowed);
  Database(Database&& other) noexcept;
  ~Database();

  // Any number of statements without parameters.
  void execute(const std::string& script);

  // Statements are prepared once for each text, so keep values out of it.
  template <typename... Values>
  Statement query(std::string_view sql, const Values&... values) {
    Statement statement(*this, sql);
    statement.bind(values...);
    return statement;
  }
  // Returns the number of rows changed.
  template <typename... Values>
  int64_t run(std::string_view sql, const Values&... values) {
    query(sql, values...).run();
    return changes();
  }
  // The first column of the first row; none if there is no row, or it is NULL.
  template <typename... Values>
  std::optional<int64_t> integer(std::string_view sql, const Values&... values) {
    Statement row = query(sql, values...);
    if (!row.step() || row.is_null(0)) return {};
    return row.integer(0);
  }

  // Inserts each remaining row of a query, which may be on another connection.
  void insert_rows(std::string_view table, Statement& rows);

  void set_lock_wait(Milliseconds wait);
  int64_t last_row_id() const;
  // Absolute, with symbolic links resolved.
  std::string path() const;
  sqlite3* handle() const { return handle_; }

 private:
  friend class Statement;
  friend class Transaction;
  int64_t changes() const;
  void check(int result) const;
  void require_unchanged() const;

  sqlite3* handle_ = nullptr;
  bool owned_ = true;
  std::optional<std::pair<int64_t, int64_t>> unlocked_version_;  // of a file read without locks
  std::map<std::string, sqlite3_stmt*, std::less<>> shelves_;
};

// Rolls back unless committed. A reading one sees a single moment of the file, and does nothing
// inside another; keep it short, because the write-ahead log grows for as long as it lasts.
class Transaction {
 public:
  Transaction(Database& database, Access access);
  Transaction(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
  bool nested_;
};

}  // namespace perfmgr::storage
