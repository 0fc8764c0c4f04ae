#include "perfmgr/history/blind_spots.h"

#include <unordered_set>

#include "storage/reader.h"

namespace perfmgr::history {
namespace {

using enum EventKind;

// Adapter ports, and switches as port 0.
std::unordered_set<PortKey> silent_at(Source& source, Time time) {
  // Years of events would be slow to read, and each start announces a silence again.
  constexpr std::chrono::days kLongestSilence{30};
  std::unordered_set<PortKey> silent;
  for (const Event& event : source.reader().events({time - kLongestSilence, time},
                                                   {.kinds = {Silent, Answering, Started}})) {
    if (event.kind == Started) silent.clear();
    if (event.kind == Silent) silent.insert(*event.subject);
    if (event.kind == Answering) silent.erase(*event.subject);
  }
  return silent;
}

}  // namespace

std::vector<BlindSpot> blind_spots(Source& source, std::span<const PortKey> ports, Period period) {
  std::vector<BlindSpot> spots(ports.size());
  const storage::Status& status = source.status();
  if (!status.last_sweep) return spots;
  const Time last = status.last_sweep->started;
  std::unordered_set<PortKey> silent, stuck_later;
  if (period.until > last) {
    for (const Guid node : status.silent) silent.insert({node, 0});
  } else {
    silent = silent_at(source, period.until);
    for (const Event& event : source.reader().events({period.until, Period::everything().until},
                                                     {.kinds = {Saturated}})) {
      if (event.subject) stuck_later.insert(*event.subject);
    }
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    spots[i].unread = silent.contains(ports[i]) || silent.contains({ports[i].node, 0});
  }
  if (status.run.mode != Mode::Health) return spots;

  const Ledger ledger = source.reader().ledger(ports);
  for (size_t i = 0; i < ports.size(); ++i) {
    const Tally* tally = ledger.find(ports[i]);
    spots[i].unread |= !tally;
    if (tally && !stuck_later.contains(ports[i])) spots[i].stuck = tally->stuck() & kErrorCounters;
  }
  return spots;
}

}  // namespace perfmgr::history
