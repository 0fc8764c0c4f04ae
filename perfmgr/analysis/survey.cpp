#include "perfmgr/analysis/survey.h"

namespace perfmgr::analysis {
namespace {

// One cable in so many is always played, to show where the recording has gaps.
constexpr LinkId kWitnessSpacing = 256;

}  // namespace

Survey::Survey(const LinkGraph& graph, const Cables& cables, std::span<const Summary> totals)
    : graph_(graph), stalled_(graph.size()), troubled_(graph.size()) {
  for (size_t end = 0; end < totals.size(); ++end) {
    const LinkId id = end % 2 ? graph[cables[end / 2]].reverse : cables[end / 2];
    const Link& link = graph[id];
    const Summary& total = totals[end];
    const double peak_bytes = total.peak_rate(Counter::XmitBytes).value_or(0) * kBytesPerWord;
    bool faulty = link.shortfall > 0;
    for (const Counter counter : kCableErrors) faulty |= total.sums[counter] > 0;
    stalled_[id] = total.peak_rate(Counter::XmitWait).value_or(0) * link.tick_seconds >= kStalled;
    troubled_[id] = stalled_[id] || faulty || peak_bytes >= kFull * link.capacity;
  }
}

Cables Survey::cables_to_play(const std::function<bool(LinkId)>& needed) const {
  std::vector<bool> played(graph_.size());
  std::vector<bool> opened(graph_.node_count());
  std::vector<NodeId> waiting;
  const auto open = [&](NodeId node) {
    if (!opened[node]) waiting.push_back(node);
    opened[node] = true;
  };
  // Only a stall leads on from one switch to the next.
  const auto play = [&](LinkId id, bool from_seed) {
    played[id] = played[graph_[id].reverse] = true;
    if (from_seed && troubled_[id]) open(graph_[id].from);
    if (stalled_[id] || (from_seed && troubled_[id])) open(graph_[id].to);
  };
  for (const LinkId id : graph_.all()) {
    if (needed ? needed(id) : troubled_[id]) play(id, true);
    if (needed && graph_[id].from_host && needed(id)) open(graph_[id].to);
  }
  while (!waiting.empty()) {
    const NodeId node = waiting.back();
    waiting.pop_back();
    for (const LinkId id : graph_.leaving(node)) play(id, false);
  }
  Cables cables = all_cables(graph_);
  std::erase_if(cables, [&](LinkId id) { return !played[id] && id % kWitnessSpacing != 0; });
  return cables;
}

}  // namespace perfmgr::analysis
