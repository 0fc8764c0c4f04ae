#include "fabric/shortfall.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace perfmgr {
namespace {

// This many links of a switch with the same shortfall, from the start, were built that way: with
// older cables, or with adapters that claim 4xHDR and are sold as HDR100.
constexpr size_t kAlikeByDesign = 3;

std::optional<Shortfall> shortfall_of(const Cable& cable, const RateHistory& history) {
  const LinkRate rate = cable.near.port->rate;
  if (!rate.known()) return {};
  if (history.accepted.known() && !slower(rate, history.accepted)) return {};
  if (history.former.known()) return Shortfall{cable, history.former, true};
  const LinkRate best = best_rate(cable);
  if (slower(rate, best)) return Shortfall{cable, best};
  return {};
}

void drop_those_by_design(std::vector<Shortfall>& found) {
  const auto kind_at = [](const CableEnd& end) {
    return std::tuple(end.node->guid, end.port->rate.lanes, end.port->rate.speed);
  };
  // Nobody builds a link one lane wide.
  const auto may_be_meant = [](const Shortfall& shortfall) {
    return !shortfall.ran_faster && shortfall.cable.near.port->rate.lanes > 1;
  };
  std::map<std::tuple<Guid, uint8_t, Speed>, size_t> alike;
  for (const Shortfall& shortfall : found) {
    if (!may_be_meant(shortfall)) continue;
    ++alike[kind_at(shortfall.cable.near)];
    ++alike[kind_at(*shortfall.cable.far)];
  }
  std::erase_if(found, [&](const Shortfall& shortfall) {
    return may_be_meant(shortfall) &&
           std::max(alike[kind_at(shortfall.cable.near)], alike[kind_at(*shortfall.cable.far)]) >=
               kAlikeByDesign;
  });
}

}  // namespace

bool slower(LinkRate a, LinkRate b) {
  return a.data_bytes_per_second() < b.data_bytes_per_second();
}

LinkRate best_rate(const Cable& cable) {
  return cable.far ? (cable.near.port->enabled & cable.far->port->enabled).best() : LinkRate();
}

void RateHistory::update(const Port& before, const Cable& cable) {
  const Port& port = *cable.near.port;
  if (before.far_end != port.far_end) {
    *this = {};
    return;
  }
  if (before.rate == port.rate) return;
  if (slower(former, before.rate)) former = before.rate;
  // An operator who splits a port in two halves its width on purpose.
  const bool split =
      port.rate.lanes == 2 && best_rate(cable).lanes == 2 && port.rate.speed >= former.speed;
  if (split || !slower(port.rate, former)) former = {};
  if (slower(accepted, port.rate)) accepted = {};
}

std::vector<Shortfall> shortfalls(const Topology& topology,
                                  const std::function<RateHistory(PortKey)>& history_of) {
  std::vector<Shortfall> found;
  for (const Cable& cable : cables(topology)) {
    const RateHistory history = history_of ? history_of(cable.near.key()) : RateHistory();
    if (const auto shortfall = shortfall_of(cable, history)) found.push_back(*shortfall);
  }
  drop_those_by_design(found);
  return found;
}

}  // namespace perfmgr
