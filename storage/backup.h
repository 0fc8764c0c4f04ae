#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace perfmgr::storage {

// Copies one moment of a history, or of one period of it, into a single new file, while a daemon
// may be writing. Throws Error, leaving nothing behind, if `destination` exists or cannot be
// written.
void backup(const std::string& source, const std::string& destination,
            std::optional<Period> period = {});

}  // namespace perfmgr::storage
