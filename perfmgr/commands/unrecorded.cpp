#include "perfmgr/commands/unrecorded.h"

#include <algorithm>

#include "base/units.h"
#include "storage/reader.h"

namespace perfmgr::commands {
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

bool was_watched(Context& context, Period period) {
  const std::vector<storage::Recording> recordings = context.reader().recordings(period);
  if (recordings.empty()) {
    context.note("No sweep was made in this period, so what happened in it is unknown.");
    return false;
  }
  if (context.status().sweep_count == 1) {
    context.note("The only sweep so far is a baseline, so what has changed is unknown.");
    return false;
  }
  period.until = std::min(period.until, context.environment().now);
  if (const Milliseconds gaps = gaps_in(period, recordings); gaps > 0ms) {
    context.note(fmt::format("No sweep was made for {} of this period.",
                             format_duration(std::chrono::round<std::chrono::seconds>(gaps))));
  }
  return true;
}

void note_if_before_recording(Context& context, Time time) {
  if (!context.reader().recordings({Time(), time + 1ms}).empty()) return;
  if (context.status().last_sweep) {
    context.note(fmt::format("{} is before the recording began, so its earliest record is shown.",
                             format_local(time)));
  }
}

}  // namespace perfmgr::commands
