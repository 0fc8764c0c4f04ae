#include "storage/file_checks.h"

#include <sys/stat.h>

#include "base/text.h"
#include "storage/lock.h"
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

// All 0 if there is no such file.
struct stat status_of(const std::string& path) {
  struct stat file {};
  stat(path.c_str(), &file);
  return file;
}

std::pair<uint64_t, uint64_t> inodes_of_log(const std::string& database) {
  return {status_of(database + "-wal").st_ino, status_of(database + "-shm").st_ino};
}

void require_log_within_reach(const std::string& path) {
  const struct stat file = status_of(path);
  const struct stat log = status_of(path + "-wal");
  if (file.st_nlink > 1 && file.st_size > 0 && log.st_ino == 0) {
    throw Error(
        "{} is a hard link, and its latest sweeps are in a log beside its other name. Use that "
        "name, a symbolic link or a copy by 'perfmgr-query backup'.",
        path);
  }
  if (const auto host = recording_host(path); host && (log.st_size > 0 || find_daemon(path))) {
    throw Error(
        "{0} is in use on {1}, and SQLite cannot share a file between hosts. Ask there or by HTTP, "
        "or read a backup. If {1} has crashed, remove {0}-lock.",
        path, printable(*host));
  }
}

}  // namespace

void require_own_log(Database& database) {
  const std::string path = database.path();
  if (!is_without_log(database)) return require_log_within_reach(path);
  if (file_size(path + "-wal") == 0) return;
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

LogFiles::LogFiles(Database& database)
    : database_(database.path()), inodes_(inodes_of_log(database_)) {}

bool LogFiles::in_place() const { return inodes_of_log(database_) == inodes_; }

}  // namespace perfmgr::storage
