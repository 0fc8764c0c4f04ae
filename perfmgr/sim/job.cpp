#include "perfmgr/sim/job.h"

#include <map>

namespace perfmgr::sim {
namespace {

std::string host_name(const Node& adapter) {
  const std::string& text = adapter.description;
  const bool factory = text.empty() || text.find("Mellanox Technologies") != std::string::npos;
  return factory ? to_string(adapter.guid) : text.substr(0, text.find(' '));
}

}  // namespace

std::vector<Host> find_hosts(const Topology& topology) {
  // By description, so that rail r is the same adapter in every host.
  std::map<std::string, std::multimap<std::string, PortKey>> rails;
  for (const Node& node : topology.nodes()) {
    if (node.type != NodeType::Adapter) continue;
    for (const Port& port : node.ports) {
      if (!port.up() || !port.far_end) continue;
      rails[host_name(node)].emplace(node.description, PortKey{node.guid, port.number});
    }
  }
  std::vector<Host> hosts;
  for (const auto& [name, ports] : rails) {
    hosts.push_back({name});
    for (const auto& entry : ports) hosts.back().rails.push_back(entry.second);
  }
  return hosts;
}

std::vector<Guid> adapters_of(const std::vector<Host>& hosts) {
  std::vector<Guid> adapters;
  for (const Host& host : hosts) {
    for (const PortKey rail : host.rails) adapters.push_back(rail.node);
  }
  return adapters;
}

double JobOutcome::lost_share() const {
  double lost = 0;
  for (const Delay& delay : delays) lost += delay.seconds;
  return seconds > 0 ? lost / seconds : 0;
}

}  // namespace perfmgr::sim
