#include "perfmgr/analysis/episode_edges.h"

#include <algorithm>

#include "perfmgr/history/scope.h"
#include "storage/reader.h"

namespace perfmgr::analysis {
namespace {

// From the start of the first to the end of the last sample in which the counter was near its
// highest rate in the window.
std::optional<Period> active_samples(storage::Reader& reader, PortKey port, Counter counter,
                                     Period window) {
  std::vector<std::pair<Period, double>> rates;
  double highest = 0;
  reader.samples({{port}, window, {counter}}, [&](size_t, const Sample& sample) {
    if (sample.gap || !sample.known.has(counter)) return;
    const double rate = double(sample.deltas[counter]) / seconds_in(sample.duration);
    rates.emplace_back(Period{sample.time - sample.duration, sample.time}, rate);
    highest = std::max(highest, rate);
  });
  std::optional<Period> active;
  const double least = highest * (counter == Counter::XmitWait ? 0.3 : kFull);
  for (const auto& [period, rate] : rates) {
    if (rate > least) active = {active.value_or(period).since, period.until};
  }
  return active;
}

}  // namespace

std::optional<Period> exact_period(storage::Reader& reader, const LinkGraph& graph,
                                   const Episode& episode, Milliseconds step, Period bounds) {
  const auto& ports = episode.ports.worst;
  const auto witness = std::ranges::find_if(ports, &Victim::measured);
  const bool by_stall = witness != ports.end();
  if (!by_stall && episode.kind == RootKind::Degraded) return {};
  const auto active_around = [&](Time edge) {
    return active_samples(reader, graph[by_stall ? witness->link : episode.root].port,
                          by_stall ? Counter::XmitWait : Counter::XmitBytes,
                          overlap({edge - step, edge + step}, bounds));
  };
  const auto start = active_around(episode.period.since);
  const auto end = active_around(episode.period.until);
  if (!start || !end || start->since >= end->until) return {};
  return overlap({start->since, end->until}, bounds);
}

}  // namespace perfmgr::analysis
