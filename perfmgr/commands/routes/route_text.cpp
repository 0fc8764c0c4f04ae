#include "perfmgr/commands/routes/route_text.h"

#include <array>

#include "fabric/host.h"
#include "naming/host_list.h"
#include "perfmgr/analysis/frame_reader.h"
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

NameList::NameList(const std::set<std::string>& names)
    : count(names.size()), text(naming::compress_host_list({names.begin(), names.end()})) {}

std::string NameList::shortened(std::string_view noun) const {
  constexpr size_t kLongest = 400;
  if (count <= 1) return count == 0 ? "none" : text;
  const bool cut = text.size() > kLongest;
  return fmt::format("{}{} ({})", cut ? text.substr(0, text.rfind(',', kLongest)) : text,
                     cut ? ",..." : "", count_of(count, noun));
}

NameList hosts_of(const history::PeriodNames& names, std::span<const PortKey> ports) {
  std::set<std::string> hosts;
  for (const PortKey port : ports) hosts.insert(host_of(names.find(port.node), port.node));
  return NameList(hosts);
}

FaultText::FaultText(const history::PeriodNames& names, const Topology& topology,
                     const RouteSurvey& survey, const RouteFault& fault)
    : from(hosts_of(names, flagged(survey.endpoints, fault.pairs.sources))),
      to(hosts_of(names, flagged(survey.endpoints, fault.pairs.destinations))),
      problem(fmt::format("{} cut off, from {} to {}: {}", count_of(fault.pairs.count, "pair"),
                          from.shortened("host"), to.shortened("host"),
                          end_text(names, fault.cause, fault.place))),
      command(fmt::format("'perfmgr-query route lid:{} lid:{}'",
                          raw(topology.port(fault.pairs.example_source)->lid),
                          raw(fault.pairs.example_lid))) {}

void add_table_age(history::Source& source, const history::PeriodNames& names,
                   const history::TableAge& age, Report& report) {
  const Time at = names.period().until - Milliseconds(1);
  report.add_fact(for_programs("at"), at);
  report.add_fact(for_programs("tables_read"), age.read);
  report.add_fact(for_programs("stale"), age.read ? Cell(age.stale) : Cell());
  report.notes.push_back(age.sentence);
  history::note_if_before_recording(source, at);
}

void add_routing_mode(history::Source& source, const history::TableAge& age, Time end,
                      Report& report) {
  using enum analysis::RoutingMode;
  constexpr int kSweeps = 30;  // few, so that a large fabric is quick to read
  const RunInfo& run = source.status().run;
  analysis::RoutingMode mode = age.read ? Unclear : NoTables;
  if (const auto recorded = source.recorded(); age.read && recorded && !run.imported) {
    end = std::min(end, recorded->until);
    mode = analysis::FrameReader(source, {end - kSweeps * run.interval, end}).paths().mode();
  }
  report.add_fact(for_programs("routing"), to_string(mode));
  if (mode == Adaptive) {
    report.text.emplace_back(
        "The traffic shows adaptive routing. The tables give only the static routes: packets may "
        "take any shortest path.");
  } else if (mode == Static) {
    report.notes.emplace_back("The traffic fits the tables, so routing is static.");
  } else if (age.read) {
    report.notes.emplace_back(
        "The traffic does not show whether routing is adaptive. If it is, packets may take other "
        "routes as well.");
  }
}

}  // namespace perfmgr::commands
