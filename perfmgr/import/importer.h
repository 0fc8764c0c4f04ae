#pragma once

#include <span>
#include <string>
#include <vector>

#include "perfmgr/recorder/settings.h"

namespace perfmgr::imports {

struct Outcome {
  std::vector<std::string> lines;  // what became of each snapshot, for people
  std::vector<std::string> notes;
};

// Adds other tools' files to an imported history, which is created if need be. Of the settings it
// takes the database, the names, the racks and the health rules. `at` overrides a snapshot's time.
//
// The database keeps every snapshot, and the history is what a recorder makes of them in the order
// of time; so an older one makes it afresh. Throws Error, having changed nothing, if a file is
// broken or the database holds live data.
Outcome import_files(recorder::Settings settings, std::span<const std::string> paths,
                     std::optional<Time> at = {});

}  // namespace perfmgr::imports
