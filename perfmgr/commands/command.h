#pragma once

#include "perfmgr/commands/input.h"
#include "perfmgr/commands/options.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::commands {

// A question about the recording. The command line and the HTTP API run the same ones.
struct Command {
  CommandSpec spec;
  // Throws UsageError for a bad request, and Error for bad luck.
  reports::Report (*answer)(Input&) = nullptr;
  bool local_only = false;  // never over HTTP: it writes files, runs SQL or does not end
  std::vector<std::string> local_options;  // never over HTTP: they name files or run programs
  std::vector<std::string> formats;  // its own values of --format, which give a Report::document
  bool quick = false;  // it takes milliseconds on any fabric, so HTTP never queues it behind others
};

// The command's report with the source's notes. It must be rendered while the input lives.
reports::Report build_report(const Command& command, Input& input);

// A report that tells programs its period, as `since` and `until`.
reports::Report report_about(Period period);

// How to render the command's report. Throws UsageError, which lists the command's own formats too.
reports::Format format_for(const Command& command, std::string_view name);

// CSV has no room for a report's first line, so a verdict goes into the notes.
void note_verdict_for_csv(Input& input, std::string verdict);

}  // namespace perfmgr::commands
