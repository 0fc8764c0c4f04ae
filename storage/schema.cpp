#include "storage/schema.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "base/descriptor.h"
#include "storage/file_checks.h"
#include "storage/sqlite.h"
#include "storage/tables/checksums.h"
#include "storage/tables/format_1.h"
#include "storage/tables/registry.h"

namespace perfmgr::storage {
namespace {

constexpr int64_t kApplicationId = 0x50464D47;  // "PFMG"
constexpr mode_t kFileMode = 0640;

// 0 for an empty file.
int format_of(Database& database) {
  try {
    const Transaction reading(database, Access::Read);
    const auto owner = database.integer("PRAGMA application_id");
    const auto format = database.integer("PRAGMA user_version");
    if (owner == kApplicationId && format > 0) return int(*format);
    if (owner == 0 && format == 0 && !database.integer("SELECT 1 FROM sqlite_master")) return 0;
  } catch (const DatabaseError& error) {
    if (error.code != SQLITE_NOTADB) throw;
  }
  throw Error("{} is not a perfmgr database. Name another file with --db.", database.path());
}

int readable_format(Database& database) {
  const int format = format_of(database);
  if (format > kFormat) {
    throw Error("{} is in format {}, and this release knows formats up to {}. Upgrade perfmgr.",
                database.path(), format, kFormat);
  }
  return format;
}

std::string last_failure() { return std::generic_category().message(errno); }

[[noreturn]] void throw_cannot_create(const std::string& path) {
  throw Error("Cannot create {}: {}. Its folder must exist, and be writable by this user.", path,
              last_failure());
}

// By the file's group, or that of the folder that hides it.
std::string way_in(std::filesystem::path path) {
  struct stat found {};
  while (stat(path.c_str(), &found) != 0 && path.has_relative_path()) path = path.parent_path();
  group entry{};
  group* known = nullptr;
  std::vector<char> members(1 << 20);
  getgrgid_r(found.st_gid, &entry, members.data(), members.size(), &known);
  if (!known || found.st_gid == 0) return "Use sudo.";
  return fmt::format(
      "Use sudo, or join the group {0}: run 'sudo usermod -aG {0} $USER' and log in again.",
      known->gr_name);
}

// One run as root must not lock the service's user out.
void give_to_owner_of_folder(const Descriptor& file, const std::string& path) {
  struct stat folder {};
  if (geteuid() != 0 || stat(std::filesystem::absolute(path).parent_path().c_str(), &folder) != 0) {
    return;
  }
  [[maybe_unused]] const int given = fchown(file.get(), folder.st_uid, folder.st_gid);
}

void require_readable_file(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 && errno == ENOENT) {
    throw Error(
        "There is no database at {}. Start perfmgrd to record one, or name another with --db.",
        path);
  }
  if (faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) != 0) {
    const std::string cause = last_failure();
    throw Error("Cannot read {}: {}. {}", path, cause, way_in(path));
  }
  if (!S_ISREG(file.st_mode)) throw Error("{} is not a file. Name the database with --db.", path);
}

// `schema` is "main" or "temp". Temporary tables hide the file's, and need no write permission.
void add_new_tables(Database& database, std::string_view schema) {
  for (const TableInfo& table : all_tables()) {
    if (table.definition.empty()) continue;
    database.execute(fmt::format("CREATE TABLE {}.{} {}", schema, table.name, table.definition));
    for (int number = 0; const std::string_view columns : table.indexes) {
      database.execute(fmt::format("CREATE INDEX {0}.{1}_index_{2} ON {1} ({3})", schema,
                                   table.name, ++number, columns));
    }
  }
  for (const TableInfo& table : all_tables()) {
    if (table.fill) table.fill(database);
  }
}

}  // namespace

int require_history(Database& database) {
  const int format = readable_format(database);
  if (format == 0) throw Error("{} is empty. Start perfmgrd to record into it.", database.path());
  return format;
}

void present_current_format(Database& database) {
  Transaction reading(database, Access::Read);
  if (require_history(database) == kFormat) return;
  add_new_tables(database, "temp");
  reading.commit();
}

Database open_database(const std::string& path, Access access) {
  require_readable_file(path);
  // A connection that may write would move a foreign file's log into it on closing.
  Database reading(path, Access::Read);
  require_own_log(reading);
  const int format = require_history(reading);
  if (access == Access::Write) {
    Database writing(path, Access::Write);
    if (format >= kFirstFormatWithChecksums) keep_checksums(writing);
    present_current_format(writing);
    return writing;
  }
  // Most pages are read once, and a cache that stays small spares the page faults of growing it.
  reading.execute("PRAGMA cache_size = -200");
  present_current_format(reading);
  return reading;
}

void create_like(const std::string& path, const std::string& model) {
  struct stat original {
  }, copy{};
  stat(model.c_str(), &original);
  const mode_t mode = S_IRUSR | S_IWUSR | (original.st_mode & kFileMode);
  const Descriptor created(open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  if (!created) throw_cannot_create(path);
  give_to_owner_of_folder(created, path);
  if (fstat(created.get(), &copy) == 0 && copy.st_gid != original.st_gid) {
    fchmod(created.get(), S_IRUSR | S_IWUSR);
  }
}

void create_or_recognise(const std::string& path) {
  const Descriptor created(open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kFileMode));
  if (created) {
    fchmod(created.get(), kFileMode);
    give_to_owner_of_folder(created, path);
    return;
  }
  if (errno != EEXIST) throw_cannot_create(path);
  require_readable_file(path);
  Database database(path, Access::Read);
  require_own_log(database);
  readable_format(database);
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    throw Error("Cannot write {}: {}. Run as its owner, or name another file with --db.", path,
                last_failure());
  }
}

void migrate(Database& database) {
  const int format = readable_format(database);
  if (format == kFormat) return keep_checksums(database);
  if (format == 0) {
    // Small pages leave little slack around blobs of a few kilobytes. With its journal in memory, a
    // crash here leaves nothing that only a writer could clean up.
    database.execute(
        "PRAGMA page_size = 2048; PRAGMA journal_mode = MEMORY; PRAGMA auto_vacuum = INCREMENTAL;"
        "PRAGMA journal_mode = WAL");
  }
  Transaction transaction(database, Access::Write);
  if (format == 0) database.execute(kFormat1);
  add_new_tables(database, "main");
  for (const TableInfo& table : all_tables()) {
    for (const std::string_view index : table.added_indexes) {
      database.execute(fmt::format("CREATE INDEX {}", index));
    }
  }
  for (const std::string_view table : retired_tables()) {
    database.execute(fmt::format("DROP TABLE {}", table));
  }
  write_checksums(database);
  database.execute(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kFormat));
  transaction.commit();
  keep_checksums(database);
}

}  // namespace perfmgr::storage
