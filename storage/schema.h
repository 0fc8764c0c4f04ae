#pragma once

#include <span>
#include <string>

#include "storage/database.h"

// docs/format.md describes the tables.
namespace perfmgr::storage {

// The format that this release writes.
int current_format();

// Opens an existing history. Throws Error, without touching the file, if it is missing, someone
// else's or in another format. Programs other than the daemon may write their own tables with it.
Database open_database(const std::string& path, Access access);

// Throws Error unless the file is a history in the current format.
void require_current_format(Database& database);

// Creates the file, empty and closed to other users, if it is missing. Otherwise throws Error,
// without touching it, unless it is empty or a history that this release can migrate.
void create_or_recognise(const std::string& path);

// Script n turns format n into format n + 1; format 0 is an empty file.
std::span<const std::string> migrations();

// Runs the scripts that the file has not had, all or none.
void migrate(Database& database, std::span<const std::string> scripts = migrations());

}  // namespace perfmgr::storage
