#pragma once

#include "naming/selector.h"
#include "storage/reader.h"

namespace perfmgr::history {

// Resolves the usual selector, one name, host or node GUID, from the few nodes that it could mean.
// Empty if the answer could depend on the others.
std::vector<naming::Selection> quick_select(storage::Reader& reader, std::string_view selector,
                                            Period period);

}  // namespace perfmgr::history
