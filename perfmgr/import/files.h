#pragma once

#include <functional>
#include <span>
#include <string>

#include "perfmgr/import/parsers.h"

namespace perfmgr::imports {

// The files that belong together: a topology with what lies beside it, or else files that have
// none.
struct Found : Parsed {
  std::string path;  // of the main file
  Time modified;
};

// Reads files, and folders with all that is below them, one snapshot at a time. Those without a
// topology come last. Throws Error for a file that is broken, or a path that gives nothing.
void for_each_snapshot(std::span<const std::string> paths, const std::function<void(Found)>& visit);

}  // namespace perfmgr::imports
