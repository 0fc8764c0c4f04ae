#include "perfmgr/history/format.h"

#include <algorithm>

#include "base/text.h"

namespace perfmgr::history {

reports::Format format_for(const Command& command, std::string_view name) {
  if (std::ranges::count(command.formats, name)) return reports::Format::Table;
  try {
    return reports::parse_format(name);
  } catch (const UsageError&) {
    std::string own;
    for (const std::string& format : command.formats) own += format + ", ";
    throw UsageError("'{}' is not a format of this report. Give {}table, csv or json.",
                     printable(name), own);
  }
}

void note_verdict_for_csv(Context& context, std::string verdict) {
  if (context.arguments().get("format") == "csv") context.note(std::move(verdict));
}

}  // namespace perfmgr::history
