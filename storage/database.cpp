#include "storage/database.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

#include "storage/lock.h"
#include "storage/sqlite.h"

namespace perfmgr::storage {
namespace {

std::string_view next_step(int code) {
  switch (code) {
    case SQLITE_FULL:
      return " Free some space on that disk.";
    case SQLITE_BUSY:
      return " Another program is in the middle of writing to it; try again.";
    case SQLITE_CORRUPT:
      return " If it is a copy, copy it again. Otherwise 'perfmgr-query backup' can pass over "
             "damaged samples; if that fails too, use '.recover' in the sqlite3 shell.";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
      return " Check the permissions of the file, its -wal and -shm files and its folder.";
    default:
      return "";
  }
}

// Empty unless the file is shorter than its header says.
std::string explain_truncation(sqlite3* handle) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  std::array<uint8_t, 32> header{};
  sqlite3_int64 size = 0;
  if (!file || !file->pMethods || file->pMethods->xFileSize(file, &size) != SQLITE_OK) return "";
  file->pMethods->xRead(file, header.data(), int(header.size()), 0);
  const int64_t page_size = header[16] << 8 | header[17];
  const int64_t pages = int64_t{header[28]} << 24 | header[29] << 16 | header[30] << 8 | header[31];
  if (size >= page_size * pages) return "";
  return fmt::format(
      "it is cut short, with {} of its {} bytes. Copy it again from its source; without one, "
      "'.recover' in the sqlite3 shell saves what is left",
      size, page_size * pages);
}

// A file in WAL mode cannot be read without its log, unless the reader creates that or declares
// that nobody writes. Our own programs leave the log in place, but others remove it. One created by
// anyone but the file's owner, or root on its behalf, would lock the daemon out. Nor can
// two hosts share a log.
bool must_do_without_log(sqlite3* handle) {
  const std::string path = sqlite3_db_filename(handle, "main");
  if (recording_host(path)) return true;
  struct stat file {};
  if (access((path + "-wal").c_str(), F_OK) == 0 || stat(path.c_str(), &file) != 0) return false;
  return (geteuid() != 0 && geteuid() != file.st_uid) ||
         access(path.substr(0, path.rfind('/') + 1).c_str(), W_OK) != 0;
}

// The time of its last change, and its size.
std::pair<int64_t, int64_t> version_of(const std::string& path) {
  struct stat file {};
  stat(path.c_str(), &file);
  return {file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec, file.st_size};
}

std::string file_uri(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "file:./";
  for (const char letter : path) {
    uri += letter == '%' || letter == '?' || letter == '#' ? fmt::format("%{:02x}", int{letter})
                                                           : std::string(1, letter);
  }
  return uri;
}

sqlite3* connect(const std::string& path, int mode, std::string_view parameters = "") {
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2(file_uri(path).append(parameters).c_str(), &handle,
                                     mode | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  if (result == SQLITE_OK) return handle;
  const std::string cause = std::generic_category().message(sqlite3_system_errno(handle));
  sqlite3_close(handle);
  throw DatabaseError(result, fmt::format("Cannot open {}: {}.{}", path, cause, next_step(result)));
}

}  // namespace

bool DatabaseError::busy() const { return code == SQLITE_BUSY; }
bool DatabaseError::corrupt() const { return code == SQLITE_CORRUPT; }

Database::Database(const std::string& path, Access access) {
  handle_ = connect(path, access == Access::Read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE);
  if (access == Access::Read && must_do_without_log(handle_)) {
    sqlite3_close(handle_);
    unlocked_version_ = version_of(path);
    handle_ = connect(path, SQLITE_OPEN_READONLY, "?immutable=1");
  }
  sqlite3_wal_autocheckpoint(handle_, 0);
  set_lock_wait(kUsualLockWait);
  int keep_log = 1;
  sqlite3_file_control(handle_, "main", SQLITE_FCNTL_PERSIST_WAL, &keep_log);
}

Database::Database(sqlite3* borrowed) : handle_(borrowed), owned_(false) {}

Database::Database(Database&& other) noexcept
    : handle_(std::exchange(other.handle_, nullptr)),
      owned_(other.owned_),
      unlocked_version_(other.unlocked_version_),
      shelves_(std::exchange(other.shelves_, {})) {}

Database::~Database() {
  for (const auto& [sql, statement] : shelves_) sqlite3_finalize(statement);
  if (owned_) sqlite3_close_v2(handle_);
}

void Database::check(int result) const {
  const int code = result & 0xFF;
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  std::string cause = sqlite3_errmsg(handle_);
  if (const std::string cut = code == SQLITE_CORRUPT ? explain_truncation(handle_) : "";
      !cut.empty()) {
    throw DatabaseError(code, fmt::format("{}: {}.", path(), cut));
  }
  if (code == SQLITE_IOERR) {
    cause += fmt::format(" ({})", std::generic_category().message(sqlite3_system_errno(handle_)));
  }
  throw DatabaseError(code, fmt::format("{}: {}.{}", path(), cause, next_step(code)));
}

void Database::require_unchanged() const {
  if (!unlocked_version_ || version_of(path()) == *unlocked_version_) return;
  throw DatabaseError(SQLITE_BUSY,
                      fmt::format("{} was written to while it was being read. Try again.", path()));
}

void Database::execute(const std::string& script) {
  check(sqlite3_exec(handle_, script.c_str(), nullptr, nullptr, nullptr));
}

void Database::insert_rows(std::string_view table, Statement& rows) {
  const int columns = sqlite3_column_count(rows.handle());
  std::string places = "?";
  for (int i = 1; i < columns; ++i) places += ", ?";
  Statement insert(*this, fmt::format("INSERT INTO {} VALUES ({})", table, places));
  while (rows.step()) {
    insert.bind();
    for (int i = 0; i < columns; ++i) {
      check(sqlite3_bind_value(insert.handle(), i + 1, sqlite3_column_value(rows.handle(), i)));
    }
    insert.run();
  }
}

void Database::set_lock_wait(Milliseconds wait) {
  sqlite3_busy_timeout(handle_, int(wait.count()));
}

int64_t Database::changes() const { return sqlite3_changes(handle_); }
int64_t Database::last_row_id() const { return sqlite3_last_insert_rowid(handle_); }
std::string Database::path() const { return sqlite3_db_filename(handle_, "main"); }

Statement::Statement(Database& database, std::string_view sql) : database_(&database) {
  auto shelf = database.shelves_.find(sql);
  if (shelf == database.shelves_.end()) shelf = database.shelves_.emplace(sql, nullptr).first;
  shelf_ = &shelf->second;
  handle_ = std::exchange(*shelf_, nullptr);
  if (handle_) return;
  database.check(
      sqlite3_prepare_v2(database.handle_, sql.data(), int(sql.size()), &handle_, nullptr));
}

Statement::Statement(Statement&& other) noexcept
    : database_(other.database_),
      handle_(std::exchange(other.handle_, nullptr)),
      shelf_(other.shelf_) {}

Statement::~Statement() {
  if (!handle_) return;
  rewind();
  sqlite3_clear_bindings(handle_);
  sqlite3_finalize(std::exchange(*shelf_, handle_));
}

void Statement::rewind() { sqlite3_reset(handle_); }

bool Statement::step() {
  const int result = sqlite3_step(handle_);
  database_->require_unchanged();
  database_->check(result);
  return result == SQLITE_ROW;
}

void Statement::run() {
  while (step()) {
  }
}

void Statement::set(int position, std::nullopt_t) {
  database_->check(sqlite3_bind_null(handle_, position));
}

void Statement::set(int position, int64_t value) {
  database_->check(sqlite3_bind_int64(handle_, position, value));
}

void Statement::set(int position, double value) {
  database_->check(sqlite3_bind_double(handle_, position, value));
}

void Statement::set(int position, std::string_view text) {
  database_->check(sqlite3_bind_text(handle_, position, text.empty() ? "" : text.data(),
                                     int(text.size()), SQLITE_TRANSIENT));
}

void Statement::set(int position, std::span<const uint8_t> blob) {
  database_->check(blob.empty() ? sqlite3_bind_zeroblob(handle_, position, 0)
                                : sqlite3_bind_blob(handle_, position, blob.data(),
                                                    int(blob.size()), SQLITE_TRANSIENT));
}

bool Statement::is_null(int column) const {
  return sqlite3_column_type(handle_, column) == SQLITE_NULL;
}

int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle_, column); }
double Statement::real(int column) const { return sqlite3_column_double(handle_, column); }

std::string Statement::text(int column) const {
  const auto bytes = blob(column);
  return {bytes.begin(), bytes.end()};
}

std::span<const uint8_t> Statement::blob(int column) const {
  const auto* bytes = static_cast<const uint8_t*>(sqlite3_column_blob(handle_, column));
  return {bytes, size_t(sqlite3_column_bytes(handle_, column))};
}

Transaction::Transaction(Database& database, Access access)
    : database_(database),
      nested_(access == Access::Read &&
              (!database.owned_ || !sqlite3_get_autocommit(database.handle()))) {
  if (!nested_) database.run(access == Access::Read ? "BEGIN" : "BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  // SQLite has already rolled back after some failures, such as a full disk.
  if (nested_ || sqlite3_get_autocommit(database_.handle())) return;
  sqlite3_exec(database_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() {
  if (!nested_) database_.run("COMMIT");
}

}  // namespace perfmgr::storage
