#include "perfmgr/commands/routes/route_text.h"

#include <array>

#include "base/units.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/status.h"

namespace perfmgr::commands {

using namespace reports;

std::string port_text(const history::PeriodNames& names, PortKey port) {
  return cell_text(names.named(port), Unit::Port);
}

std::string_view end_name(RouteEnd end) {
  constexpr std::array kNames{"arrived",      "no_entry", "link_down",
                              "misdelivered", "loop",     "table_unknown"};
  return kNames.at(static_cast<size_t>(end));
}

std::string end_text(const history::PeriodNames& names, RouteEnd end, PortKey place) {
  constexpr std::array kTexts{"it arrives at {}",
                              "the table of {} has no entry for the destination",
                              "the route leaves by {}, whose link is not active",
                              "{} delivers to the wrong port",
                              "the route goes round in a loop through {}",
                              "the table of {} is not known"};
  return fmt::format(fmt::runtime(kTexts.at(static_cast<size_t>(end))), port_text(names, place));
}

void add_table_age(history::Source& source, const history::PeriodNames& names,
                   const history::TableAge& age, Report& report) {
  const Time at = names.period().until - Milliseconds(1);
  report.add_fact(for_programs("at"), at);
  report.add_fact(for_programs("tables_read"), age.read);
  report.add_fact(for_programs("stale"), age.read ? Cell(age.stale) : Cell());
  report.notes.push_back(age.sentence);
  if (age.read) {
    report.notes.push_back(
        "Routes are the static ones. With adaptive routing, packets may take others as well.");
  }
  history::note_if_before_recording(source, at);
}

}  // namespace perfmgr::commands
