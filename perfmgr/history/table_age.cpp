#include "perfmgr/history/table_age.h"

#include <algorithm>

#include "base/units.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/tables/forwarding_table.h"
#include "storage/tables/route_coverage_table.h"

namespace perfmgr::history {
namespace {

using namespace std::chrono_literals;

// Imported tables are each of their own time.
std::optional<Time> earliest_import(storage::Database& database, const Topology& topology,
                                    Time at) {
  std::optional<Time> earliest;
  for (const Node& node : topology.nodes()) {
    if (!node.is_switch() || !node.present) continue;
    const auto times = storage::read_forwarding_times(database, node.guid, {Time(), at + 1ms});
    if (!times.empty()) earliest = std::min(earliest.value_or(at), times.back());
  }
  return earliest;
}

std::string why_none(Source& source, Time at) {
  if (source.status().run.imported)
    return "To add tables, import the output of ibroute or dump_fts.";
  storage::Database& database = source.reader().database();
  if (storage::read_route_coverage(database, Period::everything().until)) {
    return fmt::format("The tables were first read after {}.", format_local(at));
  }
  return "The tables have not been read. 'perfmgr-query status' says why.";
}

enum class Changes { All, NewPorts };

// The last of the events that make a subnet manager reroute.
std::optional<std::string> last_change(Source& source, const PeriodNames& names, Period period,
                                       Changes which = Changes::All) {
  using enum EventKind;
  storage::EventFilter filter{.kinds = {LinkUp, Recabled, LidChanged, NodeAppeared}, .limit = 1};
  if (which == Changes::All) {
    for (const EventKind kind : {LinkDown, NodeGone, ManagerChanged}) filter.kinds.push_back(kind);
  }
  const std::vector<Event> changes = source.reader().events(period, filter);
  if (changes.empty()) return {};
  const Event& change = changes.back();
  return fmt::format(
      "the fabric has changed since, last at {} ({}{})", format_local(change.time),
      to_string(change.kind),
      change.subject ? " " + cell_text(names.named(*change.subject), reports::Unit::Port) : "");
}

// Why the daemon's tables may not be those of that time.
std::optional<std::string> doubt_about(Source& source, const PeriodNames& names,
                                       const storage::RouteCoverage& coverage, Time at) {
  if (coverage.outdated && *coverage.outdated <= at) {
    return fmt::format("a change began at {}, and they had not been read again",
                       format_local(*coverage.outdated));
  }
  if (coverage.checked >= at) return {};
  if (at - coverage.checked > std::max<Milliseconds>(1h, 3 * source.status().run.interval)) {
    return "nothing has checked them since";
  }
  // A daemon that is checking the routes marks them as outdated itself, except while it reads
  // those to a host that has just come.
  const bool is_checking =
      storage::read_route_progress(source.reader().database()).activity == RouteActivity::Checking;
  return last_change(source, names, {coverage.checked + 1ms, at + 1ms},
                     is_checking ? Changes::NewPorts : Changes::All);
}

}  // namespace

TableAge table_age(Source& source, const PeriodNames& names, const Topology& topology) {
  const Time at = names.period().until - 1ms;
  storage::Database& database = source.reader().database();
  const auto coverage = storage::read_route_coverage(database, at);
  if (coverage && coverage->known == 0) return {.sentence = "No switch gave its table."};
  const std::optional<Time> read = coverage
                                       ? std::min(at, std::max(coverage->since, coverage->checked))
                                       : earliest_import(database, topology, at);
  if (!read) return {.sentence = why_none(source, at)};
  const auto doubt = coverage ? doubt_about(source, names, *coverage, at)
                              : last_change(source, names, {*read + 1ms, at + 1ms});
  std::string sentence =
      coverage ? fmt::format("The tables are those of {}, last checked at {}.",
                             format_local(coverage->since),
                             format_local(std::max(coverage->since, coverage->checked)))
               : fmt::format("The tables are from {} or later.", format_local(*read));
  if (doubt) sentence += fmt::format(" They may be out of date: {}.", *doubt);
  return {read, doubt.has_value(), std::move(sentence)};
}

}  // namespace perfmgr::history
