#pragma once

#include "perfmgr/reports/cell.h"

namespace perfmgr::commands {

// A figure with its marks, in a few bytes: "0.125", ">0.125" for a lower bound, "~0.125" for an
// estimate or a mean across missed sweeps, "stuck", or "?" if it is unknown.
std::string reading_word(const reports::Cell& cell);

}  // namespace perfmgr::commands
