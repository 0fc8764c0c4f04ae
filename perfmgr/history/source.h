#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace perfmgr::storage {
class Reader;
struct Coverage;
struct Status;
}  // namespace perfmgr::storage

namespace perfmgr::history {

class StoredNames;

// A question went past the Limits.
class LimitError : public Error {
 public:
  using Error::Error;
};

struct Limits {
  std::optional<Instant> deadline;
  std::function<bool()> cancelled;  // may be empty
  size_t rows = SIZE_MAX;           // in one table
  // Called with the database's path before it is opened, unless null. It may throw Error.
  void (*before_opening)(const std::string&) = nullptr;
};

// Sentences on what limits an answer. Each is given out once, however often it is added.
class Notes {
 public:
  void add(std::string text);
  std::vector<std::string> take();

 private:
  std::vector<std::string> all_;
  size_t taken_ = 0;
};

// The database that answers are read from, within some limits. It is opened on first use.
class Source {
 public:
  // The switch map at `node_name_map`, unless that is empty, is laid over the stored names.
  explicit Source(std::string database, std::string node_name_map = {}, Time now = wall_time(),
                  Limits limits = {});
  ~Source();

  Time now() const { return now_; }
  storage::Reader& reader();
  const storage::Status& status();

  // For PeriodNames, which is what everything else should use.
  std::shared_ptr<StoredNames> stored_names();
  // PeriodNames that are made after this read the database afresh.
  void reload_names() { names_.reset(); }

  // Where a period that is given no end stops: now, or after the last sweep if this clock is behind
  // the recorder's. Sweeps that a clock which ran ahead has dated in the future lie beyond it.
  Time present();
  // From the oldest thing kept to just after the last reading before the present; none before the
  // first sweep.
  std::optional<Period> recorded();
  // The part of a period that was recorded. If there is none, it notes that and returns the whole.
  Period recorded_part(Period period);
  // The length of the finest rollups that are kept for all of it; 0 if every sample is.
  Milliseconds finest_step(Period period);

  void note(std::string text) { notes_.add(std::move(text)); }
  // Notes it if the history was coarser than the question.
  void note(const storage::Coverage& coverage, Period asked);
  // Notes it if the recorder's clock was stepped into or out of the period.
  void note_clock_steps(Period period);
  // The notes not yet taken, with those on simulated data, shards and damage.
  std::vector<std::string> take_notes();

  // Throws LimitError once the deadline has passed or the question is cancelled. Call it in loops.
  void check() const;
  // Throws LimitError if a table may not have so many rows.
  void check_rows(size_t rows) const;

 private:
  std::optional<Period> recorded_before(Time limit);

  std::string database_;
  std::string node_name_map_;
  Time now_;
  Limits limits_;
  std::unique_ptr<storage::Reader> reader_;
  std::unique_ptr<storage::Status> status_;
  std::shared_ptr<StoredNames> names_;
  Notes notes_;
};

}  // namespace perfmgr::history
