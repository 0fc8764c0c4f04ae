#include "perfmgr/history/table_age.h"

#include <algorithm>

#include "base/units.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/tables/forwarding_table.h"

namespace perfmgr::history {

TableAge table_age(Source& source, const PeriodNames& names, std::span<const Guid> switches) {
  const Time end = names.period().until;
  TableAge age;
  for (const Guid node : switches) {
    const auto times =
        storage::read_forwarding_times(source.reader().database(), node, {Time(), end});
    if (!times.empty()) age.read = std::min(age.read.value_or(end), times.back());
  }
  if (!age.read) {
    age.sentence = source.status().run.imported
                       ? "To add tables, import the output of ibroute or dump_fts."
                       : "perfmgrd reads the tables in the minutes after its start, unless that is "
                         "turned off.";
    return age;
  }
  age.sentence = fmt::format("The tables were read at {} or later.", format_local(*age.read));
  const std::vector<Event> changes = source.reader().events(
      {*age.read + Milliseconds(1), end},
      {.kinds = {EventKind::LinkUp, EventKind::LinkDown, EventKind::Recabled, EventKind::LidChanged,
                 EventKind::NodeAppeared, EventKind::NodeGone, EventKind::ManagerChanged},
       .limit = 1});
  if (changes.empty()) return age;
  const Event& change = changes.back();
  age.stale = true;
  age.sentence += fmt::format(
      " They may be out of date: the fabric has changed since, last at {} ({}{}).",
      format_local(change.time), to_string(change.kind),
      change.subject ? " " + cell_text(names.named(*change.subject), reports::Unit::Port) : "");
  return age;
}

}  // namespace perfmgr::history
