#include "perfmgr/analysis/frame.h"

#include <algorithm>

namespace perfmgr::analysis {
namespace {

static_assert(kPeakCounters[0] == Counter::XmitBytes);

// What one end of a cable says.
struct End {
  float sent = kUnknown;
  float received = kUnknown;
  float peak_sent = kUnknown;
  float ticks = kUnknown;
  float errors = 0;
};

End read_end(const Summary& summary, Milliseconds step) {
  // A sample that spans missed sweeps says nothing about a step that is shorter than it.
  const bool reaches_outside = summary.gap && summary.covered > step + step / 20;
  if (summary.covered.count() <= 0 || reaches_outside) return {};
  const float per_second = 1000 / float(summary.covered.count());
  const CounterSet exact = summary.known - summary.unknown - summary.cleared - summary.saturated;
  const auto rate = [&](Counter counter) {
    return exact.has(counter) ? float(summary.sums[counter]) * per_second : kUnknown;
  };
  uint64_t errors = 0;
  for (const Counter counter : kCableErrors) errors += summary.sums[counter];
  return {.sent = rate(Counter::XmitBytes) * kBytesPerWord,
          .received = rate(Counter::RcvBytes) * kBytesPerWord,
          .peak_sent = exact.has(Counter::XmitBytes) ? summary.peaks[0] * kBytesPerWord : kUnknown,
          .ticks = rate(Counter::XmitWait),
          .errors = float(errors) * per_second};
}

Load load_on(const Link& link, const End& near, const End& far) {
  Load load{.bytes = known(near.sent) ? near.sent : far.received,
            .errors = near.errors + far.errors};
  if (link.capacity <= 0) return load;
  if (known(load.bytes)) load.utilisation = std::min(load.bytes / link.capacity, 1.0F);
  load.peak = near.peak_sent / link.capacity;
  // A port cannot wait while it sends, which also bounds the harm of a tick that was guessed.
  if (known(near.ticks)) {
    load.stall = std::min(near.ticks * link.tick_seconds, 1 - or_zero(load.utilisation));
  }
  return load;
}

}  // namespace

Cables all_cables(const LinkGraph& graph) {
  Cables cables;
  for (const LinkId id : graph.all()) {
    if (id <= graph[id].reverse) cables.push_back(id);
  }
  return cables;
}

std::vector<PortKey> ends_of(const LinkGraph& graph, const Cables& cables) {
  std::vector<PortKey> ends;
  for (const LinkId id : cables) ends.insert(ends.end(), {graph[id].port, graph.far_end(id)});
  return ends;
}

void measure(const LinkGraph& graph, const Cables& cables, Period period,
             std::span<const Summary> summaries, Frame& frame) {
  frame.period = period;
  frame.loads.resize(graph.size());
  for (size_t i = 0; i < cables.size(); ++i) {
    const LinkId id = cables[i];
    const LinkId back = graph[id].reverse;
    const End near = read_end(summaries[2 * i], period.length());
    const End far = read_end(summaries[2 * i + 1], period.length());
    frame.loads[id] = load_on(graph[id], near, far);
    frame.loads[back] = load_on(graph[back], far, near);
  }
}

}  // namespace perfmgr::analysis
