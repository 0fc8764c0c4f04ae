#include "perfmgr/analysis/dead_rails.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/units.h"
#include "perfmgr/health/store/tables.h"
#include "perfmgr/history/neighbours.h"
#include "storage/reader.h"

namespace perfmgr::analysis {
namespace {

// A rail that returns within this part of the job's time was only late from a reboot.
constexpr double kBrief = 0.03;

bool is_active(CableEnd rail) { return rail.port->state == PortState::Active; }

std::vector<DeadRail> dead_at(history::Source& source, const history::Selected& hosts, Time time,
                              bool all_ran) {
  const Topology topology = history::with_neighbours(source, hosts, time);
  std::vector<DeadRail> dead;
  std::vector<Guid> adapters;
  for (const Host& host : history::selected_hosts(topology, hosts)) {
    if (!all_ran && std::ranges::none_of(host.rails, is_active)) continue;
    for (const CableEnd rail : host.rails) {
      if (is_active(rail) || !rail.port->far_end ||
          !hosts.names.tenure(rail.node->guid).contains(time))
        continue;
      const PortKey owner = cable_at(topology, rail).near.key();
      if (health::load_memory(source.reader().database(), owner).accepted_absence) continue;
      const Node* far = topology.node(rail.port->far_end->node);
      dead.push_back({.port = rail.key(),
                      .far_end = *rail.port->far_end,
                      .switch_gone = far != nullptr && far->is_switch() && !far->present});
      adapters.push_back(rail.node->guid);
    }
  }
  if (dead.empty()) return dead;

  std::map<PortKey, DeadRail*> by_port;
  for (DeadRail& rail : dead) by_port[rail.port] = &rail;
  using enum EventKind;
  for (const Event& event :
       source.reader().events(Period::everything(), {adapters, {LinkDown, LinkUp, Recabled}})) {
    auto found = by_port.find(event.other.value_or(PortKey()));
    if (found == by_port.end()) found = by_port.find(event.subject.value_or(PortKey()));
    if (found == by_port.end()) continue;
    DeadRail& rail = *found->second;
    if (event.kind == LinkDown && (event.time <= time || (!rail.went_down && !rail.came_back))) {
      rail.went_down = event.time;
    }
    if (event.kind != LinkDown && event.time > time && !rail.came_back) rail.came_back = event.time;
  }
  return dead;
}

}  // namespace

std::vector<DeadRail> find_dead_rails(history::Source& source, const history::Selected& hosts,
                                      Period period, bool all_ran) {
  if (hosts.ports.empty()) return {};
  std::map<PortKey, DeadRail> found;
  for (const Time time : {period.since, period.until - Milliseconds(1)}) {
    for (DeadRail rail : dead_at(source, hosts, time, all_ran && time == period.since)) {
      if (rail.came_back >= period.until) rail.came_back.reset();
      const bool brief = rail.came_back && *rail.came_back - time < period.length() * kBrief;
      if (!brief) found.emplace(rail.port, rail);
    }
  }
  std::vector<DeadRail> rails;
  for (const auto& entry : found) rails.push_back(entry.second);
  return rails;
}

std::string describe(const DeadRail& rail, const Names& names, Period period) {
  std::string from = rail.went_down ? format_local(*rail.went_down) : "an unknown time";
  if (rail.went_down && *rail.went_down < period.since) from += ", before the job began,";
  return fmt::format("{}, cabled to {}, was down from {} to {}.", name_of(names, rail.port),
                     name_with_place(names, rail.far_end), from,
                     rail.came_back ? format_local(*rail.came_back) : "the job's end");
}

}  // namespace perfmgr::analysis
