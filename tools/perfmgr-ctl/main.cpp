#include <map>

#include "base/paths.h"
#include "perfmgr/commands/command.h"
#include "tools/perfmgr-ctl/commands.h"

namespace {

using namespace perfmgr;

ProgramSpec program() {
  const Option selector = commands::selector_argument();
  const Option incident{"incident", "ID", "One incident, in place of a selector"};
  return {
      .name = "perfmgr-ctl",
      .summary = "Change what perfmgr alerts on, and import the files of other tools",
      .options = {{"db", "FILE", "The history",
                   fmt::format("the configuration's, or {}", kDefaultDatabase)},
                  {"config", "FILE", "The daemon's configuration", kDefaultConfig}},
      .commands =
          {{.name = "silence",
            .summary = "Keep incidents out of notifications and exit codes for a while",
            .positionals = {selector},
            .options = {{.name = "for",
                         .value_name = "DURATION",
                         .help = "How long: 30m, 2h, 7d",
                         .required = true},
                        {"from", "TIME", "When it starts: 'tomorrow 06:00'", "now"},
                        incident,
                        {"comment", "TEXT", "Why, for whoever reads perfmgr-query health"}},
            .examples = {{"perfmgr-ctl silence 'node[001-064]' leaf07 --for 2h --comment 'new PDU'",
                          "Maintenance on some hosts and their switch"},
                         {"perfmgr-ctl silence rack:R12 --from 'tomorrow 06:00' --for 4h",
                          "Planned work on a rack"},
                         {"perfmgr-ctl silence --incident 12 --for 3d", "A cable is on order"}},
            .details =
                "Incidents are still recorded. Those that outlast the silence are sent then."},
           {.name = "unsilence",
            .summary = "End a silence early",
            .positionals = {selector},
            .options = {{"id", "ID", "The silence with this number"},
                        incident,
                        {"all", "", "Every silence"}},
            .examples = {{"perfmgr-ctl unsilence", "End the only silence"},
                         {"perfmgr-ctl unsilence leaf07", "End those within this selection"}}},
           {.name = "accept",
            .summary = "Take the present state of links and switches as intended",
            .positionals = {selector},
            .options = {incident},
            .examples = {{"perfmgr-ctl accept leaf07:33", "This cable was removed, or is slower"},
                         {"perfmgr-ctl accept spine-03", "This switch was taken out"}},
            .details = "Closes their incidents and forgets their errors so far. A link that comes "
                       "back or gets slower still, and any new error, is judged as usual."},
           {.name = "import",
            .summary = "Make a history from the files of ibdiagnet, ibnetdiscover and ibroute",
            .positionals = {{.name = "path",
                             .value_name = "PATH",
                             .help = "Files or folders; - for standard input",
                             .required = true,
                             .repeatable = true}},
            .options = {{"at", "TIME", "When the snapshot was taken", "what its files say"},
                        {"node-name-map", "FILE", "The switch map"}},
            .examples = {{"perfmgr-ctl --db site.db import /var/tmp/ibdiagnet2",
                          "Try perfmgr without sending a MAD"},
                         {"perfmgr-ctl --db site.db import fabric.topo opensm-lfts.dump",
                          "Cabling and routes"}},
            .details = "Several snapshots of one fabric, in any order, make a history. A database "
                       "holds imported data or a daemon's, never both."},
           {.name = "test-alert",
            .summary = "Send a test through every alert route; exits 1 if any fails",
            .examples = {{"sudo -u perfmgr perfmgr-ctl test-alert", "With the daemon's rights"}}},
           {.name = "sweep",
            .summary = "Make the daemon sweep now, and wait until that is stored",
            .options = {{"timeout", "DURATION", "How long to wait", "1m"}},
            .examples = {{"perfmgr-ctl sweep && perfmgr-query health", "Did that mend it?"}}}},
      .examples = {
          {"perfmgr-ctl silence leaf07 --for 2h", "Maintenance on a switch and its cables"},
          {"perfmgr-ctl accept leaf07:33", "That cable was removed on purpose"},
          {"perfmgr-ctl test-alert", "Do the alert routes work?"}}};
}

}  // namespace

int main(int argc, char** argv) {
  return run_program(program(), argc, argv, [](const Invocation& invocation) {
    const std::map<std::string, int (*)(const Arguments&)> commands{
        {"silence", ctl::silence},       {"unsilence", ctl::unsilence}, {"accept", ctl::accept},
        {"test-alert", ctl::test_alert}, {"import", ctl::import_files}, {"sweep", ctl::sweep}};
    return commands.at(invocation.command)(invocation.arguments);
  });
}
