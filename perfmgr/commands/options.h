#pragma once

#include "perfmgr/cli/command_line.h"
#include "perfmgr/history/counter_choice.h"
#include "perfmgr/history/groups.h"

// The options that several commands share.
namespace perfmgr::commands {

// These are parsed by Input.
Option selector_argument(bool required = false);
Option since_option(std::string shown_default = "1h");
Option until_option();
Option at_option();
Option limit_option(std::string shown_default);
// `line` is what a step makes: "row" or "column".
Option step_option(std::string_view line);
Option points_option(std::string_view line);

// --type, which keeps the ports of one type of node.
inline Option skip_unknown_option() {
  return {.name = "skip-unknown", .help = "Leave out the names that the fabric lacks, as job does"};
}
Option type_option();
std::optional<NodeType> parse_type(const Arguments& arguments);

// --per, with its choices from Port to `last`.
Option per_option(history::Per last, std::string shown_default);
// The scope's ports as --per groups them. Throws UsageError if that leaves none.
history::Groups parse_groups(const Arguments& arguments, const history::Scope& scope,
                             history::Per by_default);

Option counters_option(std::string shown_default);
// Names and IBA names between commas, and the groups "traffic", "errors", "all" and "details".
history::CounterChoice parse_counter_choice(std::span<const std::string> lists);

}  // namespace perfmgr::commands
