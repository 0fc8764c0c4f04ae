#pragma once

#include "perfmgr/history/question.h"
#include "perfmgr/history/source.h"

namespace perfmgr::history {

// The question's step, or else a round one for its points; never finer than the history is.
Milliseconds choose_step(Source& source, const Question& question, size_t ports, size_t groups);

}  // namespace perfmgr::history
