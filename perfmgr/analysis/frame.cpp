#include "perfmgr/analysis/frame.h"

#include <algorithm>
#include <bit>

namespace perfmgr::analysis {
namespace {

static_assert(kPeakCounters[0] == Counter::XmitBytes);

// A link that carries this much of its capacity has another rate than it reports, so neither its
// utilisation nor the length of its tick is known.
constexpr float kImpossible = 1.5F;

// What one end of a cable counted each second. Data is in words.
struct End {
  float sent = kUnknown;
  float received = kUnknown;
  float peak_sent = kUnknown;
  float ticks = kUnknown;
  float errors = 0;
  int stuck_error_counters = 0;
  bool sampled = false;
  bool unbroken = false;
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
  return {.sent = rate(Counter::XmitBytes),
          .received = rate(Counter::RcvBytes),
          .peak_sent = exact.has(Counter::XmitBytes) ? summary.peaks[0] : kUnknown,
          .ticks = rate(Counter::XmitWait),
          .errors = float(physical_errors(summary.sums)) * per_second,
          .stuck_error_counters = std::popcount((summary.saturated & kPhysicalErrors).bits()),
          .sampled = true,
          .unbroken = !summary.gap && summary.covered >= step - step / 4};
}

Load load_on(const Link& link, const End& near, const End& far) {
  const float words = known(near.sent) ? near.sent : far.received;
  Load load{.bytes = words * kBytesPerWord,
            .errors = near.errors + far.errors,
            .stuck_error_counters = uint8_t(near.stuck_error_counters + far.stuck_error_counters),
            .sampled = near.sampled || far.sampled,
            .unbroken = near.unbroken};
  if (!link.scale.known()) return load;
  const auto utilisation = float(link.scale.utilisation(words));
  if (utilisation > kImpossible) return load;
  if (known(utilisation)) load.utilisation = std::min(utilisation, 1.0F);
  load.peak = float(link.scale.utilisation(near.peak_sent));
  // A port cannot wait while it sends, which also bounds the harm of a tick that was guessed.
  if (known(near.ticks)) {
    load.stall =
        std::min(float(link.scale.stalled_seconds(near.ticks)), 1 - or_zero(load.utilisation));
  }
  return load;
}

}  // namespace

void measure(const LinkGraph& graph, const Subgraph& subgraph, Period period,
             std::span<const Summary> summaries, Frame& frame) {
  frame.period = period;
  frame.loads.resize(graph.size());
  for (size_t i = 0; i < subgraph.cables.size(); ++i) {
    const LinkId id = subgraph.cables[i];
    const LinkId back = graph[id].reverse;
    const End near = read_end(summaries[2 * i], period.length());
    const End far = read_end(summaries[2 * i + 1], period.length());
    frame.loads[id] = load_on(graph[id], near, far);
    frame.loads[back] = load_on(graph[back], far, near);
  }
}

}  // namespace perfmgr::analysis
