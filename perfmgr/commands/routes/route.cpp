#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "perfmgr/commands/command.h"
#include "perfmgr/commands/routes/route_ends.h"
#include "perfmgr/commands/routes/route_text.h"
#include "perfmgr/commands/tables/fields.h"
#include "perfmgr/history/meter.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/routing.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;
using namespace std::chrono_literals;

// Beyond this, reading every port's traffic would take far longer than the route itself.
constexpr uint32_t kMostPortsToJudgeRouting = 8'000;

struct Path {
  RouteEndpoint from;
  RouteEndpoint to;
  Route route;
  PortKey place;  // where it ends, as in RouteFault
};

// Traces routes, and reads only the nodes and tables that they come to.
class PathReader {
 public:
  PathReader(storage::Reader& reader, Time at)
      : reader_(reader), at_(at), routing_(storage::read_routing(reader.database(), at)) {}

  Path trace(const RouteEndpoint& from, const RouteEndpoint& to) {
    Path path{.from = from, .to = to};
    do {
      path.route = trace_route(topology_, routing_, from.port, to.lid);
    } while (load(path.route.last));
    // A port that is down remembers a LID which another may have by now.
    if (path.route.end == RouteEnd::Arrived && path.route.last != to.port.node) {
      path.route.end = RouteEnd::Misdelivered;
    }
    path.place = {path.route.last, 0};
    if (path.route.end == RouteEnd::Arrived) {
      path.place = to.port;
    } else if (!path.route.exits.empty() && path.route.end == RouteEnd::LinkDown) {
      path.place = path.route.exits.back();
    } else if (!path.route.exits.empty() && !topology_.node(path.route.last)->is_switch()) {
      path.place.node = path.route.exits.back().node;
    }
    return path;
  }

  // The nodes that routes have come to.
  const Topology& topology() const { return topology_; }

 private:
  // False if there is nothing more to be had.
  bool load(Guid guid) {
    if (topology_.node(guid) != nullptr) return false;
    const Topology one = reader_.topology(at_, {&guid, 1});
    for (const Node& node : one.nodes()) topology_.set_node(node);
    return !one.nodes().empty();
  }

  storage::Reader& reader_;
  Time at_;
  Routing routing_;
  Topology topology_;
};

// The time whose counters are shown: by default the last few minutes, or all of the snapshots.
Period counted_period(Input& input, Period moment) {
  Source& source = input.source();
  if (input.arguments().has("since")) return source.recorded_part(moment);
  const std::optional<Period> kept = source.recorded();
  if (!kept) return moment;
  const bool is_now = !input.arguments().has("at") && !input.arguments().has("until");
  const Time until = is_now ? kept->until : moment.until;
  const RunInfo& run = source.status().run;
  const Milliseconds length = std::max<Milliseconds>(5min, 2 * run.interval);
  return source.recorded_part(
      {run.imported ? std::min(kept->since, until - length) : until - length, until});
}

// What each port of the paths sent, and the errors at both ends of its link.
class Measurements {
 public:
  Measurements(Source& source, const Topology& topology, std::span<const Path> paths,
               Period period) {
    std::set<naming::Selection> ports;
    for (const Path& path : paths) {
      for (const PortKey exit : path.route.exits) {
        const Port* port = topology.port(exit);
        if (port == nullptr) continue;
        ports.insert({exit.node, exit.number});
        if (port->far_end) ports.insert({port->far_end->node, port->far_end->number});
      }
    }
    if (ports.empty()) return;
    const Scope scope(source, {.ports = {ports.begin(), ports.end()}, .names = {source, period}},
                      {});
    read(Groups(scope, Per::Port), {Counter::XmitBytes, Counter::XmitWait}, sent);
    read(Groups(scope, Per::Link), kErrorCounters, errors);
  }

  std::map<PortKey, Usage> sent, errors;

 private:
  static void read(const Groups& groups, CounterSet counters, std::map<PortKey, Usage>& usages) {
    const Scope& scope = groups.scope();
    std::vector<size_t> all(groups.size());
    std::iota(all.begin(), all.end(), size_t{0});
    measure(groups, all, counters, scope.names().period(), [&](size_t group, const Usage& usage) {
      for (const uint32_t member : groups.members(group)) usages[scope.keys()[member]] = usage;
    });
  }
};

Table hop_table(Source& source, const PeriodNames& names, const Topology& topology,
                std::span<const Path> paths, Period period) {
  const std::vector<Field> load{rate_field(Counter::XmitBytes),
                                utilisation_field(Counter::XmitBytes), peak_field(), stall_field()};
  const Field errors = errors_field();
  Table table{.key = "hops",
              .columns = {paths.size() > 1 ? Column{"path"} : for_programs("path"),
                          {"hop"},
                          {"", Unit::Port, "leaves by"},
                          {"far", Unit::Port, "for"},
                          {"rate"}}};
  append_columns(load, table.columns);
  table.columns.push_back(errors.column);
  Measurements measured(source, topology, paths, period);
  for (size_t number = 1; const Path& path : paths) {
    for (size_t hop = 1; const PortKey exit : path.route.exits) {
      const Port* port = topology.port(exit);
      Row row{number, hop++, names.named(exit),
              names.named(port != nullptr ? port->far_end : std::nullopt),
              port != nullptr && port->rate.known() ? Cell(to_string(port->rate)) : Cell()};
      append_cells(load, measured.sent[exit], row);
      row.push_back(errors.read(measured.errors[exit]));
      table.rows.push_back(std::move(row));
    }
    ++number;
  }
  if (table.rows.empty()) table.audience = Audience::Programs;
  return table;
}

std::string sentence(const PeriodNames& names, const Path& path) {
  const Route& route = path.route;
  const std::string ends = fmt::format("{} to {} (LID {})", port_text(names, path.from.port),
                                       port_text(names, path.to.port), raw(path.to.lid));
  if (route.end == RouteEnd::Arrived) {
    return fmt::format("{}: {}", ends, count_of(route.exits.size(), "hop"));
  }
  return fmt::format("{} {}: {}", ends,
                     route.end == RouteEnd::TableUnknown ? "is not known to its end" : "is broken",
                     end_text(names, route.end, path.place));
}

std::string summary_of(std::span<const Path> paths) {
  const auto count = [&](RouteEnd end) -> size_t {
    return std::ranges::count(paths, end, [](const Path& path) { return path.route.end; });
  };
  const size_t arrived = count(RouteEnd::Arrived), unknown = count(RouteEnd::TableUnknown);
  const size_t broken = paths.size() - arrived - unknown;
  return fmt::format("{} routes: {} complete{}{}", paths.size(), arrived,
                     broken > 0 ? fmt::format(", {} broken", broken) : "",
                     unknown > 0 ? fmt::format(", {} not known to the end", unknown) : "");
}

Table path_table(const PeriodNames& names, std::span<const Path> paths) {
  Table table{.key = "paths",
              .columns = {{"path"},
                          {"from", Unit::Port},
                          {"to", Unit::Port},
                          {"lid"},
                          {"hops"},
                          {"end"},
                          {"last", Unit::Port},
                          {"text"}},
              .audience = Audience::Programs};
  for (const Path& path : paths) {
    table.rows.push_back({table.rows.size() + 1, names.named(path.from.port),
                          names.named(path.to.port), raw(path.to.lid), path.route.exits.size(),
                          end_name(path.route.end), names.named(path.place),
                          sentence(names, path)});
  }
  return table;
}

Report answer(Input& input) {
  Source& source = input.source();
  const Period asked = input.moment();
  const Period moment{asked.until - 1ms, asked.until};
  const PeriodNames names(source, moment);
  const auto from = find_endpoints(source, *input.arguments().get("from"), moment);
  const auto to = find_endpoints(source, *input.arguments().get("to"), moment);
  PathReader reader(source.reader(), moment.since);
  std::vector<Path> paths;
  for (const auto& [start, end] : pair_rails(from, to)) {
    if (is_unicast(end.lid)) {
      paths.push_back(reader.trace(start, end));
    } else {
      source.note(fmt::format("{} has no LID, so nothing reaches it.", port_text(names, end.port)));
    }
  }
  if (paths.empty()) {
    throw Error("{} has no LID, so nothing reaches it. Check the subnet manager.",
                port_text(names, to[0].port));
  }

  const Period period = counted_period(input, asked);
  Report report = report_about(period);
  report.summary = paths.size() == 1 ? sentence(names, paths[0]) : summary_of(paths);
  for (size_t i = 0; i < paths.size(); ++i) {
    if (paths[i].route.end == RouteEnd::Arrived) continue;
    const std::string text = sentence(names, paths[i]) + ".";
    if (paths.size() > 1) report.text.push_back(fmt::format("Path {}: {}", i + 1, text));
    note_verdict_for_csv(input, text);
  }
  report.tables = {hop_table(source, names, reader.topology(), paths, period),
                   path_table(names, paths)};
  report.tables[0].title = "Load and errors of " + period_text(period);
  const TableAge age = table_age(source, names, reader.topology());
  add_table_age(source, names, age, report);
  const std::optional<SweepStats>& sweep = source.status().last_sweep;
  if (!age.read || !sweep || sweep->ports_planned <= kMostPortsToJudgeRouting) {
    add_routing_mode(source, age, moment.until, report);
  } else {
    report.add_fact(for_programs("routing"), Cell());
    report.notes.emplace_back(
        "Under adaptive routing, packets may take other routes as well. 'perfmgr-query routes' "
        "tells from the traffic whether it is on.");
  }
  if (from.size() > 1 || to.size() > 1) {
    report.notes.push_back(
        "Rails are paired by their adapters' names, or else in order. Name an adapter or a port "
        "for another pair.");
  }
  if (!paths[0].to.other_lids.empty()) report.notes.push_back(paths[0].to.other_lids);
  note_health_mode(source, kByteCounters);
  return report;
}

}  // namespace

Command route_command() {
  return {
      .spec = {.name = "route",
               .summary = "The path between two hosts, with each hop's load, stall and errors",
               .positionals = {{.name = "from",
                                .value_name = "FROM",
                                .help = "A host, adapter, port, switch, GUID or LID",
                                .required = true},
                               {.name = "to",
                                .value_name = "TO",
                                .help = "The same; lid:N may be any LID of a port",
                                .required = true}},
               .options = {at_option(), since_option("5m"), until_option()},
               .examples = {{"perfmgr-query route node001 node064", "The way that packets go now"},
                            {"perfmgr-query route node001 lid:42 --at 'yesterday 14:00'",
                             "The way that they went then"}},
               .details = "Follows the switches' forwarding tables as they were at the end of the "
                          "period, with a row for each port that a packet leaves by. Load and "
                          "stall are that port's, and errors are those of both ends of its link. "
                          "The way back may differ."},
      .answer = answer};
}

}  // namespace perfmgr::commands
