#include "perfmgr/analysis/focus.h"

namespace perfmgr::analysis {

Focus::Focus(const LinkGraph& graph) : Focus(graph, std::vector<bool>(graph.size(), true)) {}

Focus::Focus(const LinkGraph& graph, const std::vector<bool>& chosen) {
  for (const LinkId id : graph.all()) {
    if (!chosen[id]) continue;
    links.push_back(id);
    if (id > graph[id].reverse) continue;
    cables.push_back(id);
    ends.insert(ends.end(), {graph[id].port, graph.far_end(id)});
  }
  for (const NodeId node : graph.switches()) {
    bool whole = true;
    for (const LinkId id : graph.leaving(node)) whole &= chosen[id];
    if (whole) switches.push_back(node);
  }
}

}  // namespace perfmgr::analysis
