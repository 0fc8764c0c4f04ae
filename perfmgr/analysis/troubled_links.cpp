#include "perfmgr/analysis/troubled_links.h"

namespace perfmgr::analysis {

TroubledLinks::TroubledLinks(const LinkGraph& graph, const Subgraph& whole,
                             std::span<const Summary> totals)
    : graph_(graph), stalled_(graph.size()), troubled_(graph.size()), patchy_(graph.size()) {
  Milliseconds longest{};
  for (const Summary& total : totals) longest = std::max(longest, total.covered);
  bool reference_has_gap = true;
  for (size_t end = 0; end < totals.size(); ++end) {
    const LinkId cable = whole.cables[end / 2];
    const LinkId id = end % 2 ? graph[cable].reverse : cable;
    const Link& link = graph[id];
    const Summary& total = totals[end];
    const double peak_words = total.peak_rate(Counter::XmitBytes).value_or(0);
    const double peak_ticks = total.peak_rate(Counter::XmitWait).value_or(0);
    stalled_[id] = link.scale.stalled_seconds(peak_ticks) >= kStalled;
    troubled_[id] = stalled_[id] || link.shortfall > 0 || physical_errors(total.sums) > 0 ||
                    (link.scale.known() && link.scale.utilisation(peak_words) >= kFull);
    const bool throughout = total.covered >= longest - longest / 20;
    patchy_[id] = total.lower_bound(Counter::XmitWait) || total.lower_bound(Counter::XmitBytes) ||
                  (!throughout && total.covered.count() > 0);
    if (throughout && reference_has_gap) {
      reference_ = id;
      reference_has_gap = total.gap;
    }
  }
}

Subgraph TroubledLinks::subgraph(const std::function<bool(LinkId)>& needed) const {
  std::vector<bool> chosen(graph_.size());
  std::vector<bool> opened(graph_.node_count());
  std::vector<NodeId> waiting;
  const auto choose = [&](LinkId id) { chosen[id] = chosen[graph_[id].reverse] = true; };
  const auto open = [&](NodeId node) {
    if (!opened[node]) waiting.push_back(node);
    opened[node] = true;
  };
  for (const LinkId id : graph_.all()) {
    if (id == reference_ || (!needed && patchy_[id])) choose(id);
    if (needed ? !needed(id) : !troubled_[id]) continue;
    choose(id);
    if (troubled_[id]) open(graph_[id].from);
    if (troubled_[id] || graph_[id].from_host) open(graph_[id].to);
  }
  while (!waiting.empty()) {
    const NodeId node = waiting.back();
    waiting.pop_back();
    for (const LinkId id : graph_.leaving(node)) {
      choose(id);
      // Only a stall leads on from one switch to the next.
      if (stalled_[id]) open(graph_[id].to);
    }
  }
  return {graph_, chosen};
}

}  // namespace perfmgr::analysis
