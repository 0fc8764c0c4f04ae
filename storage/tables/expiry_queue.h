#pragma once

#include "storage/database.h"

// Finding and deleting rows by an indexed number, in a file that may have damaged pages.
namespace perfmgr::storage {

struct Key {
  std::string_view table;
  std::string_view column;
};

// The lowest at or after `from`.
std::optional<int64_t> next_key(Database& database, Key key, int64_t from);

// The lowest number, at or after `from`, from which next_key() works. Not within a transaction that
// writes: SQLite lets none go on that has met a damaged page.
int64_t skip_damage(Database& database, Key key, int64_t from);

// Rows that are deleted from the lowest key upwards. SQLite cannot delete those on a damaged page,
// so the queue can be told to leave some behind.
class ExpiryQueue {
 public:
  // Thrown in place of SQLite's error. Roll back, then call leave_behind().
  struct Stuck {
    Key key;
    std::string mark;
    int64_t end;

    void leave_behind(Database& database) const;
  };

  static constexpr int64_t kRowsAtOnce = 50'000;

  // A table can hold several, each from its own `start`.
  ExpiryQueue(Database& database, Key key, int64_t start = 0);

  std::optional<int64_t> oldest();
  // Deletes the keys from `first` up to `end`, or about kRowsAtOnce of them. Returns how many rows.
  int64_t erase(int64_t first, int64_t end);

  // For a copy of the file that has no damaged page.
  static void forget_damage(Database& database);

 private:
  Database& database_;
  Key key_;
  std::string mark_;  // the state that keeps start_
  int64_t start_;
};

}  // namespace perfmgr::storage
