#pragma once

#include "base/command_line.h"
#include "perfmgr/history/context.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::history {

// A question about the recording. The command line and the HTTP API run the same ones.
struct Command {
  CommandSpec spec;
  // Throws UsageError for a bad request, and Error for bad luck.
  reports::Report (*answer)(Context&) = nullptr;
  bool local_only = false;  // never over HTTP: it writes files, runs SQL or does not end
  std::vector<std::string> local_options;  // never over HTTP: they name files or run programs
  std::vector<std::string> formats;  // its own values of --format, which give a Report::document
};

// The command's report with the context's notes. It must be rendered while the context lives.
reports::Report build_report(const Command& command, Context& context);

// A report that tells programs its period, as `since` and `until`.
reports::Report report_about(Period period);

// The options that Context reads.
Option selector_argument(bool required = false);
Option since_option(std::string shown_default = "1h");
Option until_option();
Option limit_option(std::string shown_default);

}  // namespace perfmgr::history
