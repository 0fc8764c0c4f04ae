#pragma once

#include <string>

#include "base/time.h"

// Finding out whether a database's disk hangs, as a frozen file system or a dead server does.
namespace perfmgr::storage {

inline constexpr std::chrono::seconds kLongestOpen{5};

// Returns once the database has opened, or has failed to.
void try_to_open(const std::string& path);

// Throws Error if that takes too long. A thread that waits for such a disk cannot be ended and
// keeps its program from exiting, so a child process tries. For programs with one thread, before
// they open the database.
void require_answering_disk(const std::string& path);

}  // namespace perfmgr::storage
