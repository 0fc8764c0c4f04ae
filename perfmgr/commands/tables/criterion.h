#pragma once

#include "perfmgr/cli/command_line.h"
#include "perfmgr/commands/tables/fields.h"

namespace perfmgr::commands {

// The figure that --by chooses.
struct Criterion {
  std::string name;
  CounterSet counters;
  std::function<reports::Cell(const history::Usage&)> score;
  reports::Unit unit = reports::Unit::Fraction;
  std::vector<Field> extra_fields;  // that show the score, if the usual ones do not
  bool is_sum = false;              // so a longer period cannot score less
};

// `verb` is what the command does with it: "Rank by" or "Show".
Option by_option(std::string_view verb);
// `others` are the choices that the caller handles itself, for the message about a wrong one.
Criterion parse_criterion(const Arguments& arguments, std::vector<std::string_view> others = {});

}  // namespace perfmgr::commands
