#include "perfmgr/history/unrecorded.h"

#include <algorithm>

#include "base/units.h"
#include "storage/reader.h"

namespace perfmgr::history {
namespace {

using namespace std::chrono_literals;

// The wait for the next sweep and its commit is not a gap.
Milliseconds gaps_in(Period period, std::vector<storage::Recording> recordings) {
  std::ranges::sort(recordings, {}, [](const auto& recording) { return recording.period.since; });
  Milliseconds gaps{};
  Time reached = period.since;
  const auto skip_to = [&](Time time, Milliseconds interval) {
    if (time - reached > std::max<Milliseconds>(3 * interval, 30s)) gaps += time - reached;
  };
  for (const storage::Recording& recording : recordings) {
    skip_to(recording.period.since, recording.interval);
    reached = std::max(reached, recording.period.until);
  }
  skip_to(period.until, recordings.back().interval);
  return gaps;
}

}  // namespace

bool was_watched(Source& source, Period period) {
  const std::vector<storage::Recording> recordings = source.reader().recordings(period);
  if (recordings.empty()) {
    source.note("No sweep was made in this period, so what happened in it is unknown.");
    return false;
  }
  if (source.status().sweep_count == 1) {
    source.note("The only sweep so far is a baseline, so what has changed is unknown.");
    return false;
  }
  period.until = std::min(period.until, source.now());
  if (const Milliseconds gaps = gaps_in(period, recordings); gaps > 0ms) {
    source.note(fmt::format("No sweep was made for {} of this period.",
                            format_duration(std::chrono::round<std::chrono::seconds>(gaps))));
  }
  return true;
}

std::optional<Milliseconds> longest_interval(Source& source, Period period) {
  std::optional<Milliseconds> longest;
  const std::vector<storage::Recording> recordings = source.reader().recordings(period);
  for (const storage::Recording& recording : recordings) {
    if (recording.mode == Mode::Profile)
      longest = std::max(longest.value_or(0ms), recording.interval);
  }
  if (!recordings.empty() || source.status().run.mode == Mode::Health) return longest;
  return source.status().run.interval;
}

void note_if_before_recording(Source& source, Time time) {
  if (!source.reader().recordings({Time(), time + 1ms}).empty()) return;
  if (source.status().last_sweep) {
    source.note(fmt::format("{} is before the recording began, so its earliest record is shown.",
                            format_local(time)));
  }
}

void note_health_mode(Source& source, CounterSet counters) {
  if (source.status().run.mode == Mode::Health && !(counters - kErrorCounters).empty()) {
    source.note("In health mode only errors are recorded, and only when they grow.");
  }
}

}  // namespace perfmgr::history
