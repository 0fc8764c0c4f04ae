#pragma once

#include <vector>

#include "storage/database.h"

namespace perfmgr::storage {

// The nodes whose host is this word, or whose name is or starts with it and a separator. It ignores
// ASCII case, and may find a few more.
std::vector<Guid> find_nodes_named(Database& database, std::string_view word);

}  // namespace perfmgr::storage
