#include <map>

#include "base/paths.h"
#include "perfmgr/reports/render.h"
#include "tools/perfmgr-map/commands.h"
#include "tools/perfmgr-map/sources.h"

namespace perfmgr::map_tool {
namespace {

std::vector<CommandSpec> commands() {
  const Option dry_run{"dry-run", "", "Show the changes and write nothing"};
  return {
      {"list",
       "Show each node's name and where it came from",
       {{.name = "selector",
         .value_name = "SELECTOR",
         .help = "Only these: names, hosts, host lists, globs, GUIDs or lid:42",
         .repeatable = true}},
       {},
       {{"perfmgr-map list 'spine-*'", "The spines that are known only by their cabling."}}},
      {"set",
       "Name a node",
       {{.name = "guid",
         .value_name = "GUID",
         .help = "The node's GUID, or the name it has now",
         .required = true},
        {.name = "name",
         .value_name = "NAME",
         .help = "Any text without '\"' or '#'",
         .required = true}},
       {{"move", "", "Take the name, and its line, from the node that has it"}, dry_run},
       {{"perfmgr-map set 0x0002c90200400010 rack04-top"},
        {"perfmgr-map set spine-03 rack10-u21", "Replace an automatic name."}}},
      {"remove",
       "Drop a node's entry, so that it has its automatic name again",
       {{.name = "guid",
         .value_name = "GUID",
         .help = "The node's GUID, or its name in the map",
         .required = true}},
       {dry_run},
       {{"perfmgr-map remove 0x0002c90200400010"}}},
      {"check",
       "Find mistakes in the map; exit with 1 if there are faults",
       {},
       {},
       {{"perfmgr-map check"},
        {"perfmgr-map --topology before.txt --topology after.txt check",
         "See which switch has taken which one's cables."}},
       "It finds bad lines, repeated names and GUIDs, port GUIDs in place of node GUIDs, entries "
       "that are no longer in the fabric, switches that were replaced and switches that are still "
       "unnamed."},
      {"generate",
       "Add the switches' automatic names to the map, keeping what is there",
       {},
       {{"all", "", "Add adapters and other nodes too"}, dry_run},
       {{"ibnetdiscover | perfmgr-map --topology - --map switches.map generate"}}},
  };
}

ProgramSpec program() {
  return {
      "perfmgr-map",
      "Maintain the switch map, the file of names that perfmgrd, ibnetdiscover and OpenSM share.",
      {{"map", "FILE", "The switch map", "that of perfmgrd, ibnetdiscover or OpenSM"},
       {"db", "FILE", "Take the fabric from this database",
        std::string("that of perfmgrd, ") + kDefaultDatabase},
       {.name = "topology",
        .value_name = "FILE",
        .help = "Take the fabric from ibnetdiscover's output, or from standard input for -. "
                "Repeat it, oldest first, to see what was replaced",
        .repeatable = true},
       {"format", "FORMAT", "How to print", "table", {"table", "csv", "json"}}},
      commands(),
      {{"perfmgr-map list", "Every name, and where it came from."},
       {"perfmgr-map generate", "Start a map from the automatic names."},
       {"perfmgr-map set spine-03 rack10-u21", "Rename a switch, in all of its history too."},
       {"perfmgr-map --topology fabric.txt check", "Check the map against a dump."}}};
}

int run(const Invocation& invocation) {
  const std::map<std::string_view, reports::Report (*)(const Arguments&)> handlers{
      {"list", list}, {"set", set}, {"remove", remove}, {"check", check}, {"generate", generate}};
  const reports::Report report = handlers.at(invocation.command)(invocation.arguments);
  reports::print(report, reports::parse_format(invocation.arguments.get_or("format", "table")));
  return report.exit_code;
}

}  // namespace
}  // namespace perfmgr::map_tool

int main(int argc, char** argv) {
  return perfmgr::run_program(perfmgr::map_tool::program(), argc, argv, perfmgr::map_tool::run);
}
