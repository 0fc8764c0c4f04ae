#include "perfmgr/history/downtime.h"

#include <algorithm>

#include "storage/reader.h"

namespace perfmgr::history {

Downtime::Downtime(const Scope& scope, std::span<const uint32_t> positions) {
  using enum EventKind;
  const Period period = scope.names().period();
  storage::Reader& reader = scope.source().reader();
  for (const storage::Recording& recording : reader.recordings(period)) {
    recorded_.push_back({recording.period.since, recording.period.until + recording.interval});
  }
  storage::EventFilter filter{.kinds = {LinkDown, LinkUp, Recabled}};
  for (const uint32_t position : positions) {
    const Guid node = scope.keys()[position].node;
    if (filter.nodes.empty() || filter.nodes.back() != node) filter.nodes.push_back(node);
  }
  if (positions.empty()) return;
  for (const Event& event : reader.events(period, filter)) {
    for (const std::optional<PortKey>& end : {event.subject, event.other}) {
      if (!end) continue;
      std::vector<Period>& down = down_[*end];
      const bool is_down = !down.empty() && down.back().until == period.until;
      if (event.kind == LinkDown) {
        if (!is_down) down.push_back({event.time, period.until});
      } else if (is_down) {
        down.back().until = event.time;
      } else if (down.empty() && event.kind == LinkUp) {
        down.push_back({period.since, event.time});
      }
    }
  }
  for (const uint32_t position : positions) {
    if (!scope.port(position).up()) down_.try_emplace(scope.keys()[position], 1, period);
  }
}

bool Downtime::was_down(PortKey port, Time time) const {
  const auto found = down_.find(port);
  if (found == down_.end()) return false;
  const auto next = std::ranges::upper_bound(found->second, time, {}, &Period::until);
  return next != found->second.end() && next->contains(time) &&
         std::ranges::any_of(recorded_, [&](Period period) { return period.contains(time); });
}

}  // namespace perfmgr::history
