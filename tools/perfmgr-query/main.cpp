#include "base/paths.h"
#include "perfmgr/commands/catalogue.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/config/default_file.h"
#include "perfmgr/http/serve.h"
#include "storage/disk_probe.h"

namespace perfmgr {
namespace {

ProgramSpec program() {
  ProgramSpec spec{
      .name = "perfmgr-query",
      .summary = "Ask what an InfiniBand fabric did, from the history that perfmgrd records.",
      .options = {{.name = "db",
                   .value_name = "FILE",
                   .help = "The history",
                   .shown_default = std::string("that of perfmgrd, ") + kDefaultDatabase},
                  {.name = "node-name-map",
                   .value_name = "FILE",
                   .help = "A switch map to lay over the stored names"},
                  {.name = "format",
                   .value_name = "FORMAT",
                   .help = "table, csv or json",
                   .shown_default = "table"},
                  {.name = "table",
                   .value_name = "NAME",
                   .help = "Show only this one of a report's tables"}},
      .examples = {{"perfmgr-query status", "Is it recording?"},
                   {"perfmgr-query top --by stall --since 2h", "The most stalled ports"},
                   {"perfmgr-query history node001 --since 'yesterday 14:00' --until 16:00",
                    "One host's traffic"},
                   {"perfmgr-query export leaf07:12 --format csv", "Every sample of a port"}}};
  for (const commands::Command& command : commands::all_commands())
    spec.commands.push_back(command.spec);
  spec.commands.push_back(http::serve_command());
  return spec;
}

int run(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  commands::Environment environment{
      .database = arguments.has("db") ? *arguments.get("db") : config::default_database(),
      .node_name_map = arguments.get_or("node-name-map", "")};
  if (invocation.command == "serve") {
    return http::serve(arguments, environment.database, environment.node_name_map);
  }
  const commands::Command& command = *commands::find_command(invocation.command);
  const reports::Format format = commands::format_for(command, arguments.get_or("format", "table"));
  if (format == reports::Format::Table) environment.terminal = reports::standard_terminal();
  environment.limits.before_opening = storage::require_answering_disk;
  commands::Input input(std::move(environment), arguments);
  const reports::Report report = commands::build_report(command, input);
  reports::print(report, format, arguments.get_or("table", ""));
  return report.exit_code;
}

}  // namespace
}  // namespace perfmgr

int main(int argc, char** argv) {
  return perfmgr::run_program(perfmgr::program(), argc, argv, perfmgr::run);
}
