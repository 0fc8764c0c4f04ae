#pragma once

#include <set>

#include "fabric/route_survey.h"
#include "perfmgr/history/table_age.h"
#include "perfmgr/reports/report.h"

// What `route`, `routes` and `verify` say alike.
namespace perfmgr::commands {

std::string port_text(const history::PeriodNames& names, PortKey port);

std::string_view end_name(RouteEnd end);  // "no_entry"
// "leaf07 has no route to it". The place is as in RouteFault.
std::string end_text(const history::PeriodNames& names, RouteEnd end, PortKey place);

// Hosts or switches, in Slurm's notation.
struct NameList {
  explicit NameList(const std::set<std::string>& names);

  // For people, with the count. A very long list is cut.
  std::string shortened(std::string_view noun) const;

  size_t count;
  std::string text;
};

NameList hosts_of(const history::PeriodNames& names, std::span<const PortKey> ports);

struct FaultText {
  FaultText(const history::PeriodNames& names, const Topology& topology, const RouteSurvey& survey,
            const RouteFault& fault);

  NameList from;
  NameList to;
  std::string problem;  // a clause
  std::string command;  // in quotes; it shows one of the routes
};

// Adds the time asked about, and how far the tables can be believed.
void add_table_age(history::Source& source, const history::PeriodNames& names,
                   const history::TableAge& age, reports::Report& report);

// Says whether the traffic before `end` kept to the tables. That takes reading the whole fabric.
void add_routing_mode(history::Source& source, const history::TableAge& age, Time end,
                      reports::Report& report);

}  // namespace perfmgr::commands
