#include "storage/last_values.h"

#include <algorithm>

#include "storage/granularity.h"
#include "storage/series/slow_reader.h"

namespace perfmgr::storage {
namespace {

constexpr Milliseconds kLookBack = std::chrono::hours(3);

}  // namespace

void visit_levels(Database& database, ReadObserver& observer, std::span<const PortKey> subjects,
                  std::span<const SlowSeries> gauges, Time until, bool nothing_later,
                  const LevelVisitor& visit) {
  struct Level {
    Time time;
    int32_t steps = 0;
  };
  Period period{std::max(until - kLookBack, Time()), until};
  if (nothing_later) period = {round_down(period.since, kSlowDay), round_up(until, kSlowDay)};
  std::vector<std::vector<Level>> columns(gauges.size());
  SlowReader(database, observer, choose_ports(database, subjects), {gauges.begin(), gauges.end()})
      .parts(period, Period::everything().length(),
             [&](size_t position, size_t column, Time, const SlowSummary& part) {
               if (part.readings == 0 || part.last_time >= period.until) return;
               columns[column].resize(subjects.size());
               Level& level = columns[column][position];
               if (part.last_time >= level.time) level = {part.last_time, part.last};
             });
  for (size_t column = 0; column < columns.size(); ++column) {
    for (size_t position = 0; position < columns[column].size(); ++position) {
      const Level& level = columns[column][position];
      if (level.time != Time()) visit(position, {gauges[column].gauge(), level.steps}, level.time);
    }
  }
}

}  // namespace perfmgr::storage
