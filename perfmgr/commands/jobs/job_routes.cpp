#include "perfmgr/commands/jobs/job_routes.h"

#include <algorithm>

#include "storage/reader.h"
#include "storage/tables/route_coverage_table.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;
using namespace std::chrono_literals;

// How long a daemon may take to read all tables after it starts.
constexpr Milliseconds kFirstReading = 15min;

}  // namespace

std::vector<JobPort> ports_of(const PlacedJob& job, const LinkGraph& graph) {
  std::vector<JobPort> ports;
  for (const HeldAdapter& adapter : job.adapters) {
    for (const LinkId id : graph.leaving(adapter.node)) {
      if (graph[id].from_adapter && !graph[id].to_host) ports.push_back({id, adapter.held});
    }
  }
  return ports;
}

std::vector<RouteSpan> route_spans(history::Source& source, const FrameReader& frames,
                                   size_t most) {
  const Period period = frames.period();
  storage::Database& database = source.reader().database();
  std::vector<Time> times = frames.reroutes();
  // Without tables, the shortest paths change when a link between switches comes up.
  for (const Event& event : source.reader().events(period, {.kinds = {EventKind::LinkUp}})) {
    const auto id = event.subject ? frames.graph().find(*event.subject) : std::nullopt;
    if (id && !frames.graph()[*id].from_host && !frames.graph()[*id].to_host) {
      times.push_back(event.time + 1ms);
    }
  }
  std::ranges::sort(times);

  std::vector<RouteSpan> spans{{period, period.since}};
  for (auto first = times.begin(); first != times.end();) {
    const auto past = std::upper_bound(first, times.end(), *first + period.length() / most);
    const Time last = *std::prev(past);
    // Tables are read some time after they changed.
    const auto before = storage::read_route_coverage(database, *first - 1ms);
    Time since = std::min(*first, before ? before->outdated.value_or(*first) : *first);
    spans.back().period.until = last;
    const auto after = storage::read_route_coverage(database, last);
    if (!before && after && spans.size() == 1 && *first - period.since <= kFirstReading) {
      spans.clear();
      since = period.since;
    }
    const Time earliest = spans.empty() ? period.since : spans.back().period.since;
    spans.push_back({{std::max(since, earliest), period.until}, last});
    first = past;
  }
  return spans;
}

}  // namespace perfmgr::commands
