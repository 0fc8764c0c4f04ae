#pragma once

#include "naming/directory.h"

namespace perfmgr::naming {

// What may have been meant by an item of a selector that matches nothing; the best few.
std::vector<std::string> suggest(std::string_view item, const Directory& directory);

}  // namespace perfmgr::naming
