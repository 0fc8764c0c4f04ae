#include "storage/schema.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <system_error>

#include "base/descriptor.h"
#include "storage/file_checks.h"
#include "storage/sqlite.h"
#include "storage/tables/format_1.h"
#include "storage/tables/health_schema.h"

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

int readable_format(Database& database, size_t newest) {
  const int format = format_of(database);
  if (size_t(format) > newest) {
    throw Error("{} is in format {}, and this release knows formats up to {}. Upgrade perfmgr.",
                database.path(), format, newest);
  }
  return format;
}

std::string last_failure() { return std::generic_category().message(errno); }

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

}  // namespace

std::span<const std::string> migrations() {
  static const std::array kScripts{std::string(kFormat1) + kHealthSchema};
  return kScripts;
}

int current_format() { return int(migrations().size()); }

void require_current_format(Database& database) {
  const int format = readable_format(database, current_format());
  if (format == 0) throw Error("{} is empty. Start perfmgrd to record into it.", database.path());
  if (format < current_format()) {
    throw Error("{} is in the older format {}. Start perfmgrd on it once, to migrate it.",
                database.path(), format);
  }
}

Database open_database(const std::string& path, Access access) {
  require_readable_file(path);
  // A connection that may write would move a foreign file's log into it on closing.
  Database reading(path, Access::Read);
  require_own_log(reading);
  require_current_format(reading);
  // Most pages are read once, and a cache that stays small spares the page faults of growing it.
  reading.execute("PRAGMA cache_size = -200");
  return access == Access::Read ? std::move(reading) : Database(path, Access::Write);
}

void create_or_recognise(const std::string& path) {
  const Descriptor created(open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kFileMode));
  if (created) {
    fchmod(created.get(), kFileMode);
    give_to_owner_of_folder(created, path);
    return;
  }
  if (errno != EEXIST) {
    throw Error("Cannot create {}: {}. Its folder must exist, and be writable by this user.", path,
                last_failure());
  }
  require_readable_file(path);
  Database database(path, Access::Read);
  require_own_log(database);
  readable_format(database, current_format());
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    throw Error("Cannot write {}: {}. Run as its owner, or name another file with --db.", path,
                last_failure());
  }
}

void migrate(Database& database, std::span<const std::string> scripts) {
  const size_t format = readable_format(database, scripts.size());
  if (format == scripts.size()) return;
  if (format == 0) {
    // Small pages leave little slack around blobs of a few kilobytes. With its journal in memory, a
    // crash here leaves nothing that only a writer could clean up.
    database.execute(
        "PRAGMA page_size = 2048; PRAGMA journal_mode = MEMORY; PRAGMA auto_vacuum = INCREMENTAL;"
        "PRAGMA journal_mode = WAL");
  }
  Transaction transaction(database, Access::Write);
  for (const std::string& script : scripts.subspan(format)) database.execute(script);
  database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                               kApplicationId, scripts.size()));
  transaction.commit();
}

}  // namespace perfmgr::storage
