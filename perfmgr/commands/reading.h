#pragma once

#include "perfmgr/commands/ranking.h"

namespace perfmgr::commands {

// --by, for a command that shows the figure instead of ranking by it.
Option shown_by_option();

reports::Unit unit_of(const Criterion& criterion);

// A figure with its marks, in a few bytes: "0.125", ">0.125" for a lower bound, "~0.125" for an
// estimate or a mean across missed sweeps, "stuck", or "?" if it is unknown.
std::string reading_word(const reports::Cell& cell);

}  // namespace perfmgr::commands
