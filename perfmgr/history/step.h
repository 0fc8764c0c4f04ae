#pragma once

#include "perfmgr/history/context.h"

namespace perfmgr::history {

// `line` is what a step makes: "row" or "column".
Option step_option(std::string_view line);
Option points_option(std::string_view line);

// --step, or else a round one that gives about --points rows; never finer than the history is.
Milliseconds choose_step(Context& context, Period period, size_t ports, size_t groups);

}  // namespace perfmgr::history
