#pragma once

#include <memory>

#include "base/command_line.h"
#include "base/error.h"
#include "base/periods.h"
#include "fabric/names.h"
#include "naming/selector.h"
#include "perfmgr/reports/render.h"

namespace perfmgr::storage {
class Reader;
struct Coverage;
struct Status;
}  // namespace perfmgr::storage

namespace perfmgr::history {

class NameBook;

// A question went past the Limits.
class LimitError : public Error {
 public:
  using Error::Error;
};

struct Limits {
  std::optional<Instant> deadline;
  std::function<bool()> cancelled;  // may be empty
  size_t rows = SIZE_MAX;           // in one table
};

// Who is asking, and of which recording.
struct Environment {
  std::string database;
  std::string node_name_map;  // laid over the stored names; empty for none
  Time now = wall_time();
  Limits limits;
  bool remote = false;                        // the question came over HTTP
  std::optional<reports::Terminal> terminal;  // if the answer goes to one, as a table
};

// One question, and what every command needs to answer it. All is loaded on first use.
class Context {
 public:
  Context(Environment environment, Arguments arguments);
  ~Context();

  const Environment& environment() const { return environment_; }
  const Arguments& arguments() const { return arguments_; }

  storage::Reader& reader();
  const storage::Status& status();

  // Names are those at the end of the period that was last read, selected in or given here.
  void date_names(Period period);
  const Names& names();
  // Null if the node has none. For a few nodes, this is quicker than names().
  const NodeName* name(Guid node);
  reports::NamedPort named(PortKey port);
  // As it was called at a time in that period, if one is given.
  std::optional<reports::NamedPort> named(const std::optional<PortKey>& port,
                                          std::optional<Time> time = {});
  // Makes them be read again.
  void forget_names();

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

  // The part of a period that lies between the first reading that is kept and the last.
  Period recorded_part(Period period);
  // The length of the finest rollups that are kept for all of it; 0 if every sample is.
  Milliseconds finest_step(Period period);

  // What the selectors name as of the period, sorted and without repeats.
  std::vector<naming::Selection> select(std::span<const std::string> selectors, Period period);
  // The same for the argument `selector`; empty if there is none.
  std::vector<naming::Selection> selections(Period period);
  // As naming::match, as of the period.
  naming::Matches match(std::string_view selector, Period period);
  // The time for which a selected node counts: when it had the name that it was picked by.
  const Periods& tenure(Guid node);

  // Adds to the report's notes, once.
  void note(std::string text);
  // Notes it if the history was coarser than the question.
  void note(const storage::Coverage& coverage, Period asked);
  // The notes not yet taken, with those on simulated data, shards and damage.
  std::vector<std::string> take_notes();

  // Throws LimitError once the deadline has passed or the question is cancelled. Call it in loops.
  void check() const;
  // Throws LimitError if a table may not have so many rows.
  void check_rows(size_t rows) const;

 private:
  struct Loaded;

  Period period(std::optional<Milliseconds> default_length);
  NameBook& name_book();

  Environment environment_;
  Arguments arguments_;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace perfmgr::history
