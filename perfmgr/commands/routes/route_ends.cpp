#include "perfmgr/commands/routes/route_ends.h"

#include <algorithm>

#include "base/text.h"
#include "naming/directory.h"
#include "naming/host_list.h"
#include "perfmgr/commands/routes/route_text.h"
#include "perfmgr/history/neighbours.h"

namespace perfmgr::commands {
namespace {

using namespace history;

RouteEndpoint endpoint_at(const PeriodNames& names, CableEnd end, std::optional<Lid> asked) {
  const Port& port = *end.port;
  const std::string name = names.text(end.node->guid);
  RouteEndpoint endpoint{{end.node->guid, end.node->is_switch() ? uint8_t{0} : port.number},
                         asked.value_or(port.lid),
                         std::string(trim(name.substr(std::min(name.find(' '), name.size()))))};
  if (!asked && port.lmc > 0) {
    endpoint.other_lids = fmt::format(
        "{} has the LIDs {} to {}, each with routes of its own. Give lid:{} to see the next.",
        port_text(names, endpoint.port), raw(port.lid), raw(port.lid) + (1 << port.lmc) - 1,
        raw(port.lid) + 1);
  }
  return endpoint;
}

// The rails of each host that was selected, and the ports of each other node.
std::vector<std::vector<CableEnd>> machines_in(const Topology& topology, const Selected& selected) {
  std::vector<std::vector<CableEnd>> machines;
  for (Host& host : selected_hosts(topology, selected)) machines.push_back(std::move(host.rails));
  for (const Guid guid : nodes_of(selected.ports)) {
    const Node* node = topology.node(guid);
    if (node == nullptr || in_host(node->type)) continue;
    const NodeName* name = selected.names.find(guid);
    if (!node->present && name != nullptr && name->replaced_by) continue;
    std::vector<CableEnd> ends;
    for (const Port& port : node->ports) {
      const auto covers = [&](const auto& each) { return each.covers({guid, port.number}); };
      if (node->is_switch() ? ends.empty() : std::ranges::any_of(selected.ports, covers)) {
        ends.push_back({node, &port});
      }
    }
    if (!ends.empty()) machines.push_back(std::move(ends));
  }
  return machines;
}

}  // namespace

std::vector<RouteEndpoint> find_endpoints(Source& source, const std::string& word, Period period) {
  constexpr size_t kLongestLid = 6;  // "0xbfff"
  if (word.size() <= kLongestLid && naming::parse_lid("lid:" + word)) {
    return find_endpoints(source, "lid:" + word, period);
  }
  const Selected selected = select(source, {&word, 1}, period);
  const PeriodNames& names = selected.names;
  const Topology topology = with_neighbours(source, selected, period.until - Milliseconds(1));
  const auto machines = machines_in(topology, selected);
  if (machines.empty()) {
    throw UsageError("'{}' had no cable then. 'perfmgr-query ports' lists those that have.",
                     printable(word));
  }
  if (machines.size() > 1) {
    throw UsageError("'{}' is {} hosts or switches, such as {} and {}. Give one.", printable(word),
                     machines.size(), names.text(machines[0][0].node->guid),
                     names.text(machines[1][0].node->guid));
  }
  std::vector<CableEnd> ends = machines[0];
  if (ends[0].node->is_switch() && selected.ports[0].port) {
    source.note(fmt::format("A switch has one address, so '{}' stands for the whole switch.",
                            printable(word)));
  }
  std::ranges::stable_sort(ends, naming::natural_less,
                           [&](CableEnd end) { return names.text(end.node->guid); });
  std::vector<RouteEndpoint> endpoints;
  for (const CableEnd end : ends) {
    endpoints.push_back(endpoint_at(names, end, naming::parse_lid(trim(word))));
  }
  return endpoints;
}

std::vector<std::pair<RouteEndpoint, RouteEndpoint>> pair_rails(std::span<const RouteEndpoint> from,
                                                                std::span<const RouteEndpoint> to) {
  const auto namesake = [&](const RouteEndpoint& rail) {
    return std::ranges::find_if(to, [&](const RouteEndpoint& other) {
      return !rail.device.empty() && other.device == rail.device &&
             other.port.number == rail.port.number;
    });
  };
  const bool by_name =
      std::ranges::any_of(from, [&](const auto& rail) { return namesake(rail) != to.end(); });
  std::vector<std::pair<RouteEndpoint, RouteEndpoint>> pairs;
  for (size_t i = 0; i < (by_name ? from.size() : std::max(from.size(), to.size())); ++i) {
    const RouteEndpoint& rail = from[i % from.size()];
    pairs.emplace_back(rail, namesake(rail) != to.end() ? *namesake(rail) : to[i % to.size()]);
  }
  return pairs;
}

}  // namespace perfmgr::commands
