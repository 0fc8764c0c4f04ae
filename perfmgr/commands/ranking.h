#pragma once

#include "perfmgr/commands/fields.h"
#include "perfmgr/commands/groups.h"

namespace perfmgr::commands {

using UsageVisitor = std::function<void(size_t group, const Usage&)>;

// Visits each of the chosen groups with its usage over the period.
void measure(Context& context, const Scope& scope, const Groups& groups,
             std::span<const size_t> chosen, CounterSet counters, Period period,
             const UsageVisitor& visit);

// What --by ranks by.
struct Criterion {
  std::string name;
  CounterSet counters;
  std::function<reports::Cell(const Usage&)> score;
  std::vector<Field> extra_fields;  // that show the score, if the usual ones do not
  bool is_sum = false;              // so a longer period cannot score less
};

Option by_option();
Criterion parse_criterion(const Context& context);

struct Ranking {
  reports::Table table;
  std::vector<std::string> notes;  // on what could not be ranked
};

// The groups with the highest scores above 0 in the period, highest first.
Ranking rank(Context& context, const Scope& scope, const Groups& groups, const Criterion& criterion,
             Period period, size_t limit);

}  // namespace perfmgr::commands
