#pragma once

#include <optional>

#include "perfmgr/config/section.h"

namespace perfmgr::config {

// The file that was named, or else the default one if it exists.
std::optional<std::string> named_or_default(const std::optional<std::string>& named);

// Throws Error.
Section read_named_or_default(const std::optional<std::string>& named);

// Where a daemon with this configuration records.
std::string database_in(const Section& configuration);

// The same for the default file. One that this user may not read is taken to name none.
std::string default_database();

}  // namespace perfmgr::config
