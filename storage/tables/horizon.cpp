#include "storage/tables/horizon.h"

#include "storage/tables/state_table.h"
#include "storage/tables/sweep_table.h"

namespace perfmgr::storage {
namespace {

// A sweep's samples are dated up to this much after its start.
constexpr Milliseconds kLongestSweep = std::chrono::minutes(1);

constexpr std::array<std::string_view, 3> kNames{"samples_horizon", "minutes_horizon",
                                                 "hours_horizon"};

}  // namespace

Time stored_horizon(Database& database, Level level) {
  return Time(Milliseconds(read_state(database, kNames.at(size_t(level)))));
}

void write_horizon(Database& database, Level level, Time time) {
  write_state(database, kNames.at(size_t(level)), time.time_since_epoch().count());
}

Time horizon_for(Database& database, Time stored, Period period) {
  if (stored == Time()) return stored;
  const auto last = read_last_sweep(database);
  if (!last || stored <= last->started + last->took + kLongestSweep) return stored;
  const auto purged = database.integer(
      "SELECT id FROM recordings WHERE until >= ?1 AND since < ?2 AND "
      "id <= (SELECT max(id) FROM recordings WHERE until >= ?3) LIMIT 1",
      period.since - kLongestSweep, period.until, stored - kLongestSweep);
  return purged ? stored : Time();
}

}  // namespace perfmgr::storage
