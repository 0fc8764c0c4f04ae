#pragma once

#include "perfmgr/history/command.h"

namespace perfmgr::history {

// How to render the command's report. Throws UsageError, which lists the command's own formats too.
reports::Format format_for(const Command& command, std::string_view name);

// CSV has no room for a report's first line, so a verdict goes into the notes.
void note_verdict_for_csv(Context& context, std::string verdict);

}  // namespace perfmgr::history
