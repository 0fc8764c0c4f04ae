#pragma once

#include "perfmgr/cli/command_line.h"
#include "perfmgr/history/scope.h"
#include "perfmgr/reports/render.h"

namespace perfmgr::commands {

// Who is asking, and of which database.
struct Environment {
  std::string database;
  std::string node_name_map;  // laid over the stored names; empty for none
  Time now = wall_time();
  history::Limits limits;
  bool remote = false;                        // the question came over HTTP
  bool serve_job_owners = false;              // the site lets HTTP have them
  std::optional<reports::Terminal> terminal;  // if the answer goes to one, as a table
};

// What a command is given: its arguments, which these functions parse, and the history to ask.
// A bad argument throws UsageError.
class Input {
 public:
  Input(Environment environment, Arguments arguments);

  const Environment& environment() const { return environment_; }
  const Arguments& arguments() const { return arguments_; }
  history::Source& source() { return source_; }

  // An option that holds a time, a duration above 0, or a whole number; none if it was not given.
  std::optional<Time> time(std::string_view option) const;
  std::optional<Milliseconds> duration(std::string_view option) const;
  std::optional<uint64_t> number(std::string_view option) const;
  // --limit, where 0 is none.
  size_t limit(size_t by_default) const;

  // --since and --until; by default the last hour, or the last that was recorded if that is empty.
  Period period();
  // The same, with everything by default.
  Period period_or_everything();
  // For a question about one moment: a period that ends just after --at, --until or now, and starts
  // at --since if that is given.
  Period moment();

  // The selectors, --type, --step and --points.
  history::Question question(Period period) const;
  // The ports that the selectors and --type name; all of them if neither is given.
  history::Scope scope(Period period);
  // What the selectors name, without loading those nodes.
  history::Selected select(Period period);

 private:
  Period period(std::optional<Milliseconds> default_length);

  Environment environment_;
  Arguments arguments_;
  history::Source source_;
};

}  // namespace perfmgr::commands
