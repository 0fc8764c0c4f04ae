#include "perfmgr/history/step.h"

#include <algorithm>

#include "base/units.h"
#include "perfmgr/history/unrecorded.h"
#include "storage/granularity.h"
#include "storage/reader.h"

namespace perfmgr::history {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds kRoundSteps[] = {100ms, 200ms, 500ms, 1s,   2s,    5s,    10s,   15s,
                                        30s,   1min,  2min,  5min, 10min, 15min, 30min, 1h,
                                        2h,    3h,    6h,    12h,  24h,   48h,   168h,  720h};

// With more samples than this in the period, decoding them takes longer than a person waits.
constexpr double kMostSamplesDecoded = 1e6;
constexpr double kSamplesInASecond = 3e7;

Milliseconds round_up(Milliseconds step, Milliseconds unit) {
  return (step + unit - 1ms) / unit * unit;
}

Milliseconds round_step(Milliseconds least, Milliseconds interval) {
  // A step that is no multiple of the interval would hold now more samples, now fewer.
  const auto suits = [&](Milliseconds step) {
    return step >= least && (step % interval == 0ms || step >= 20 * interval);
  };
  const auto* found = std::ranges::find_if(kRoundSteps, suits);
  const Milliseconds plain = round_up(std::max(least, 1ms), interval);
  return found != std::end(kRoundSteps) && *found <= 4 * plain ? *found : plain;
}

// This gives each sample a row of its own, and a shorter step would only add empty ones.
Milliseconds shortest_useful_step(Source& source, Period period) {
  Milliseconds interval = source.status().run.interval;
  for (const storage::Recording& recording : source.reader().recordings(period)) {
    interval = std::min(interval, recording.interval);
  }
  return interval / 10;
}

}  // namespace

Milliseconds choose_step(Source& source, const Question& question, size_t ports, size_t groups) {
  const Period period = question.period;
  const Milliseconds interval = source.status().run.interval;
  const Milliseconds finest = std::max(source.finest_step(period), 1ms);
  const double samples = double(ports) * double(period.length() / interval);
  const Milliseconds rollup = storage::finest_rollup(interval);
  if (const std::optional<Milliseconds> asked = question.step) {
    if (*asked % finest != 0ms) {
      source.note(fmt::format("Only {} rollups are kept that far back, so the step is {}.",
                              format_duration(finest), format_duration(round_up(*asked, finest))));
    } else if (*asked % rollup != 0ms && samples > kSamplesInASecond) {
      source.note(fmt::format("This step needs every sample. A multiple of {} is far quicker.",
                              format_duration(rollup)));
    }
    return round_up(std::max(*asked, shortest_useful_step(source, period)), finest);
  }
  const uint64_t by_default = groups <= 2 ? 60 : groups <= 8 ? 30 : 12;
  const int64_t points = std::clamp<uint64_t>(question.points.value_or(by_default), 1, 1'000'000);
  Milliseconds least = std::max(period.length() / points, finest);
  if (samples > kMostSamplesDecoded) least = std::max(least, rollup);
  // Where it was recorded less often than now, most steps of the present interval would be empty.
  const Milliseconds longest = longest_interval(source, period).value_or(interval);
  return round_up(round_step(least, longest), finest);
}

}  // namespace perfmgr::history
