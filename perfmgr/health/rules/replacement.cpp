#include <algorithm>

#include "perfmgr/health/rules/rules.h"

namespace perfmgr::health {
namespace {

// A far end that is merely unknown proves nothing: a bad cable can hide it.
bool leads_elsewhere(const Topology& topology, PortKey end, PortKey other) {
  const Port* port = topology.port(end);
  return port && port->far_end && *port->far_end != other;
}

bool is_replaced(const Incident& incident, const Topology& topology, std::span<const Guid> gone) {
  if (incident.scope() == SubjectKind::Switch) {
    const Node* node = topology.node(incident.subject->node);
    return node && !node->present && std::ranges::count(gone, node->guid) == 0;
  }
  return incident.other && (leads_elsewhere(topology, *incident.subject, *incident.other) ||
                            leads_elsewhere(topology, *incident.other, *incident.subject));
}

}  // namespace

void close_replaced(Evaluation& evaluation, std::span<const Guid> gone_switches) {
  std::vector<PortKey> replaced;
  for (const auto& [key, incident] : evaluation.incidents.open()) {
    if (is_replaced(incident, evaluation.topology, gone_switches)) replaced.push_back(key);
  }
  for (const PortKey key : replaced) {
    // To move a cable that was in the wrong port is to mend it.
    const bool mended = evaluation.incidents.open().at(key).rule() == Rule::Miswired;
    evaluation.incidents.close(key, evaluation.now, mended ? "cleared" : "replaced");
    evaluation.memories.edit(key).forget_errors();
  }
}

}  // namespace perfmgr::health
