#pragma once

#include <string>

#include "storage/database.h"

// docs/internals/format.md describes the tables.
namespace perfmgr::storage {

// The format that this release writes.
inline constexpr int kFormat = 2;
inline constexpr int kFirstFormatWithChecksums = 2;

// Opens an existing history. Throws Error, without touching the file, if it is missing, someone
// else's or in a newer format. Programs other than the daemon may write their own tables with it.
// An older file is not migrated, since an older daemon may be recording into it: a reader sees it
// as if it were, and a writer sees only the tables that it has.
Database open_database(const std::string& path, Access access);

// Returns the file's format. Throws Error unless it is a history that this release can read.
int require_history(Database& database);

// Gives this connection the tables that an older file lacks, as temporary ones. Throws as above.
void present_current_format(Database& database);

// Creates the file, empty and closed to other users, if it is missing. Otherwise throws Error,
// without touching it, unless it is empty or a history that this release can migrate.
void create_or_recognise(const std::string& path);

// Creates an empty file that is open to nobody whom the model or the umask keeps out.
void create_like(const std::string& path, const std::string& model);

// Brings an empty or older file to the current format, all or nothing. The connection may then
// write every table.
void migrate(Database& database);

}  // namespace perfmgr::storage
