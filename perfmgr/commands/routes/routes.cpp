#include <algorithm>
#include <cmath>
#include <set>

#include "fabric/host.h"
#include "perfmgr/analysis/route_balance.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/routes/route_text.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/routing.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

constexpr size_t kDefaultLimit = 10;

// The whole fabric at one moment.
struct RoutedFabric {
  RoutedFabric(Source& source, Period moment)
      : names(source, moment),
        topology(source.reader().topology(moment.since)),
        routing(storage::read_routing(source.reader().database(), moment.since)) {
    age = table_age(source, names, topology);
  }

  PeriodNames names;
  Topology topology;
  Routing routing;
  TableAge age;
};

std::vector<Cable> selected_cables(Input& input, const RoutedFabric& fabric) {
  const Scope scope = input.scope(fabric.names.period());
  std::vector<Cable> cables;
  std::set<PortKey> seen;
  for (const size_t position : positions_by_name(scope)) {
    const auto near = end_at(fabric.topology, scope.keys()[position]);
    if (!near || seen.contains(near->key())) continue;
    const auto far = far_end_of(fabric.topology, *near);
    if (far) seen.insert(far->key());
    cables.push_back({*near, far});
  }
  return cables;
}

// One direction of a cable.
Row users_row(const RoutedFabric& fabric, CableEnd near, std::optional<CableEnd> far,
              const PortUsers& users) {
  const bool partial = users.unknown_pairs > 0;
  const auto if_known = [&](Cell cell) {
    return partial && users.pairs.count == 0 ? Cell() : std::move(cell);
  };
  const auto at_least = [&](uint64_t count) {
    return if_known(Cell(count).with({.partial = partial}));
  };
  const NameList from = hosts_of(fabric.names, flagged(users.endpoints, users.pairs.sources));
  const NameList to = hosts_of(fabric.names, flagged(users.endpoints, users.pairs.destinations));
  return {fabric.names.named(near.key()),
          far ? Cell(fabric.names.named(far->key())) : Cell(),
          to_string(near.port->state),
          at_least(users.pairs.count),
          users.unknown_pairs,
          at_least(from.count),
          at_least(to.count),
          if_known(from.text),
          if_known(to.text),
          if_known(from.shortened("host")),
          if_known(to.shortened("host"))};
}

Report link_report(Input& input, const RoutedFabric& fabric) {
  std::vector<Cable> cables = selected_cables(input, fabric);
  Report report;
  const size_t selected = cables.size();
  if (const size_t limit = input.limit(kDefaultLimit); selected > limit) {
    report.notes.push_back(fmt::format("This is about the first {} of {}. --limit 0 takes all.",
                                       limit, count_of(cables.size(), "link")));
    cables.resize(limit);
  }
  Table table{.key = "directions",
              .columns = {{"", Unit::Port, "out of"},
                          {"far", Unit::Port, "into"},
                          for_programs("state"),
                          {"pairs", Unit::Count},
                          for_programs("unknown_pairs"),
                          for_programs("source_count", Unit::Count),
                          for_programs("destination_count", Unit::Count),
                          for_programs("sources"),
                          for_programs("destinations"),
                          for_people("from"),
                          for_people("to")},
              .as_blocks = true};
  std::set<PortKey> ports;
  uint64_t pairs = 0;
  bool partial = false;
  const auto add = [&](CableEnd near, std::optional<CableEnd> far) {
    input.source().check();
    const PortUsers users = find_port_users(fabric.topology, fabric.routing, near.key());
    table.rows.push_back(users_row(fabric, near, far, users));
    pairs += users.pairs.count;
    partial |= users.unknown_pairs > 0;
    for (const auto* flags : {&users.pairs.sources, &users.pairs.destinations}) {
      for (const PortKey port : flagged(users.endpoints, *flags)) ports.insert(port);
    }
  };
  for (const Cable& cable : cables) {
    add(cable.near, cable.far);
    if (cable.far) add(*cable.far, cable.near);
    if (cable.near.port->state == PortState::Active) continue;
    report.notes.push_back(
        fmt::format("The link of {} is not active, so what is sent to it is lost.",
                    port_text(fabric.names, cable.near.key())));
  }

  const NameList hosts = hosts_of(fabric.names, std::vector(ports.begin(), ports.end()));
  const bool cut = cables.size() < selected;
  std::string subject = selected == 1
                            ? "the link of " + port_text(fabric.names, cables[0].near.key())
                            : count_of(selected, "link");
  if (cut) subject = fmt::format("the first {} of {}", cables.size(), subject);
  if (pairs == 0) {
    report.summary = partial ? fmt::format("Who is routed over {} is not known", subject)
                             : fmt::format("No host is routed over {}", subject);
  } else {
    // A pair may cross several of the links, so their counts do not add up.
    report.summary = fmt::format(
        "{}{} routed over {}{}", partial ? "At least " : "", count_of(hosts.count, "host"), subject,
        selected == 1 ? ", in " + count_of(pairs, "pair") + " of ports" : "");
  }
  if (partial)
    report.notes.push_back("Some switches' tables are not known, so others may use it too.");
  report.add_fact(for_programs("hosts"), pairs == 0 && partial ? Cell() : Cell(hosts.text));
  report.add_fact(for_programs("complete"), !partial && !cut);
  report.tables.push_back(std::move(table));
  return report;
}

Table balance_table(const RoutedFabric& fabric, std::span<const analysis::EqualLinks> groups) {
  Table table{.key = "balance",
              .columns = {{"", Unit::Port, "busiest"},
                          {"among"},
                          {"links"},
                          {"paths"},
                          for_programs("lids"),
                          {"mean_paths", Unit::None, "mean"},
                          {"share_of_mean", Unit::Fraction, "of mean"},
                          {"idlest", Unit::Port},
                          {"idlest_paths", Unit::None, "paths"},
                          for_programs("idlest_lids"),
                          for_programs("uneven")},
              .title = "Paths from a host's port to a LID, on equal links"};
  for (const analysis::EqualLinks& group : groups) {
    table.rows.push_back(
        {fabric.names.named(group.busiest),
         group.neighbour ? "links to " + fabric.names.text(*group.neighbour) : "uplinks",
         group.links, group.most.paths, group.most.lids, std::llround(group.mean_paths),
         Cell(group.ratio()).with(group.uneven() ? Tone::Warning : Tone::Plain),
         fabric.names.named(group.idlest), group.least.paths, group.least.lids, group.uneven()});
  }
  return table;
}

void add_faults(const RoutedFabric& fabric, const RouteSurvey& survey, size_t limit,
                Report& report) {
  Table table{.key = "faults",
              .columns = {{"", Unit::Port},
                          {"cause"},
                          {"pairs"},
                          {"sources"},
                          {"destinations"},
                          {"example_source", Unit::Port},
                          {"example_lid"}},
              .audience = Audience::Programs};
  for (const RouteFault& fault :
       std::span(survey.faults).first(std::min(limit, survey.faults.size()))) {
    const PairSet& pairs = fault.pairs;
    const FaultText text(fabric.names, fabric.topology, survey, fault);
    table.rows.push_back({fabric.names.named(fault.place), end_name(fault.cause), pairs.count,
                          text.from.text, text.to.text, fabric.names.named(pairs.example_source),
                          raw(pairs.example_lid)});
    report.text.push_back(fmt::format("{}. See {}.", text.problem, text.command));
  }
  if (survey.faults.size() > limit) {
    report.notes.push_back(fmt::format("Routes fail in {}, of which these are the worst {}.",
                                       count_of(survey.faults.size(), "place"), limit));
  }
  report.tables.push_back(std::move(table));
}

std::string reach_text(const RouteSurvey& survey, bool stale) {
  const std::string pairs = count_of(survey.pairs, "pair") + " of ports";
  if (survey.without_table.size() == survey.switches) return "No forwarding table is known";
  if (survey.pairs == 0) return "No two hosts' ports are active";
  const std::string_view doubt = stale ? " by tables that may be out of date" : "";
  if (survey.broken_pairs > 0) {
    return fmt::format("Of {}, {}{} cannot reach each other{}", pairs,
                       survey.unknown_pairs > 0 ? "at least " : "",
                       count_of(survey.broken_pairs, "pair"), doubt);
  }
  if (survey.unknown_pairs > 0) {
    return fmt::format("Of {}, the routes of {} are not known, and the rest arrive{}", pairs,
                       count_of(survey.unknown_pairs, "pair"), doubt);
  }
  return fmt::format("All {} reach each other{}", pairs, doubt);
}

void note_what_is_left_out(const RoutedFabric& fabric, const RouteSurvey& survey, Report& report) {
  std::set<std::string> switches;
  for (const Guid node : survey.without_table) switches.insert(fabric.names.text(node));
  if (!switches.empty() && switches.size() < survey.switches) {
    report.notes.push_back(fmt::format(
        "No table is known of {}.{}", NameList(switches).shortened("switch"),
        survey.unknown_pairs > 0 ? " Only leaves' uplinks are judged for balance." : ""));
  }
  std::vector<PortKey> inactive;
  for (const Host& host : hosts(fabric.topology, fabric.names.all())) {
    for (const CableEnd rail : host.rails) {
      if (rail.port->state != PortState::Active || !is_unicast(rail.port->lid)) {
        inactive.push_back(rail.key());
      }
    }
  }
  report.add_fact(for_programs("inactive_ports"), inactive.size());
  if (inactive.empty()) return;
  report.text.push_back(fmt::format("Not counted, being down or without a LID: {} of {}.",
                                    count_of(inactive.size(), "port"),
                                    hosts_of(fabric.names, inactive).shortened("host")));
}

Report fabric_report(Input& input, const RoutedFabric& fabric) {
  const size_t limit = input.limit(kDefaultLimit);
  const RouteSurvey survey = survey_routes(fabric.topology, fabric.routing);
  std::vector<analysis::EqualLinks> groups = analysis::route_balance(fabric.topology, survey);
  const size_t uneven = std::ranges::count_if(groups, &analysis::EqualLinks::uneven);
  Report report{.summary = reach_text(survey, fabric.age.stale)};
  if (uneven == 0 && !groups.empty()) {
    report.summary +=
        fmt::format("; routes are even in {} of equal links", count_of(groups.size(), "set"));
  } else if (uneven > 0) {
    report.summary += fmt::format("; routes are uneven in {} of {} of equal links", uneven,
                                  count_of(groups.size(), "set"));
  }
  report.facts = {
      {for_programs("pairs"), survey.pairs},
      {for_programs("unreachable_pairs"),
       survey.broken_pairs == 0 && survey.unknown_pairs > 0 ? Cell() : Cell(survey.broken_pairs)},
      {for_programs("unknown_pairs"), survey.unknown_pairs},
      {for_programs("switches"), survey.switches},
      {for_programs("unknown_tables"), survey.without_table.size()},
      {for_programs("link_sets"), groups.size()},
      {for_programs("uneven_link_sets"), uneven}};
  groups.resize(std::min(limit, groups.size()));
  report.tables.push_back(balance_table(fabric, groups));
  if (uneven == 0) report.tables.back().audience = Audience::Programs;
  add_faults(fabric, survey, limit, report);
  note_what_is_left_out(fabric, survey, report);
  return report;
}

Report answer(Input& input) {
  const Time end = input.moment().until;
  const RoutedFabric fabric(input.source(), {end - Milliseconds(1), end});
  Report report =
      input.arguments().has("selector") ? link_report(input, fabric) : fabric_report(input, fabric);
  note_verdict_for_csv(input, report.summary + ".");
  add_table_age(input.source(), fabric.names, fabric.age, report);
  add_routing_mode(input.source(), fabric.age, end, report);
  return report;
}

}  // namespace

Command routes_command() {
  return {
      .spec = {.name = "routes",
               .summary = "Who is routed over a link; or unreachable hosts and uneven routes",
               .positionals = {selector_argument()},
               .options = {at_option(), since_option("now"), until_option(), limit_option("10")},
               .examples = {{"perfmgr-query routes leaf07:33", "Whom pulling a cable disturbs"},
                            {"perfmgr-query routes", "Is the fabric routed well?"}},
               .details = "Follows the switches' forwarding tables, as they were at the end of "
                          "the period, from every active port of a host to every other. A pair "
                          "has a direction. Equal links are a switch's uplinks of one rate, or "
                          "its links to one other switch. They are uneven if one has a fifth "
                          "more paths than their mean, and moving a LID would help."},
      .answer = answer};
}

}  // namespace perfmgr::commands
