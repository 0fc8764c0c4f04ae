#include "storage/file_checks.h"

#include "storage/sqlite.h"
#include "storage/status.h"

namespace perfmgr::storage {
namespace {

// Through SQLite's own descriptor, since closing another would drop this process's locks.
bool is_without_log(Database& database) {
  constexpr int kWriteVersionOffset = 18;
  constexpr uint8_t kRollbackJournal = 1;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(database.handle(), "main", SQLITE_FCNTL_FILE_POINTER, &file);
  uint8_t version = 0;
  file->pMethods->xRead(file, &version, 1, kWriteVersionOffset);
  return version == kRollbackJournal;
}

}  // namespace

void require_own_log(Database& database) {
  const std::string path = database.path();
  if (file_size(path + "-wal") == 0 || !is_without_log(database)) return;
  throw Error(
      "{0}-wal is left from a file that {0} has replaced, and would damage it. Stop perfmgrd, and "
      "remove {0}-wal and {0}-shm.",
      path);
}

void require_in_place(Database& database) {
  int moved = 0;
  sqlite3_file_control(database.handle(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  if (!moved) return;
  throw Error("{} has been moved, replaced or deleted. Put it back, or restart perfmgrd.",
              database.path());
}

}  // namespace perfmgr::storage
