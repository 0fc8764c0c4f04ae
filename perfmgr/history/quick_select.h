#pragma once

#include "naming/tenure.h"
#include "storage/reader.h"

namespace perfmgr::history {

// Resolves the usual selector, one word, GUID or LID, without reading every name. The store only
// narrows the nodes down to those that mention the word; naming::select decides among them. Empty
// if the selector is of another kind, does not resolve, or may mean a name in `moves`.
std::vector<naming::Selection> quick_select(storage::Reader& reader, std::string_view selector,
                                            Period period, const naming::Tenures& moves = {});

}  // namespace perfmgr::history
