#include "perfmgr/health/rules/routes.h"

#include <fmt/core.h>

#include <algorithm>

#include "perfmgr/reports/cell_text.h"

namespace perfmgr::health {
namespace {

using reports::count_of;

constexpr size_t kMostFollowed = 64;  // faults, and destinations

std::string_view what_happens(RouteEnd cause) {
  switch (cause) {
    case RouteEnd::NoEntry:
      return "drops packets for which it has no route";
    case RouteEnd::LinkDown:
      return "has no link, but packets are still routed over it";
    case RouteEnd::Loop:
      return "is on a routing loop";
    default:
      return "delivers packets to the wrong port";
  }
}

std::vector<PortKey> in_any(const std::vector<PortKey>& endpoints,
                            std::span<const RouteFault* const> faults,
                            std::vector<bool> PairSet::*side) {
  std::vector<bool> flags(endpoints.size());
  for (const RouteFault* fault : faults) {
    for (size_t i = 0; i < flags.size(); ++i) flags[i] = flags[i] || (fault->pairs.*side)[i];
  }
  return flagged(endpoints, flags);
}

// Both ends of a failing route miss each other, but it has happened to the fewer: the sources, the
// destinations, or the hosts of a leaf that passes nothing in or out.
std::vector<PortKey> fewest_of_each(const Topology& topology, const std::vector<PortKey>& endpoints,
                                    std::span<const RouteFault* const> faults) {
  std::unordered_map<Guid, std::vector<size_t>> by_leaf;
  for (size_t i = 0; i < endpoints.size(); ++i) {
    by_leaf[topology.port(endpoints[i])->far_end->node].push_back(i);
  }
  std::vector<bool> flags(endpoints.size());
  for (const RouteFault* fault : faults) {
    const std::vector<bool>& sources = fault->pairs.sources;
    const std::vector<bool>& destinations = fault->pairs.destinations;
    const auto source_count = std::ranges::count(sources, true);
    const auto destination_count = std::ranges::count(destinations, true);
    std::vector<size_t> local = by_leaf[fault->place.node];
    std::erase_if(local, [&](size_t i) { return !sources[i] && !destinations[i]; });
    if (std::ranges::any_of(local, [&](size_t i) { return sources[i] && destinations[i]; }) &&
        std::ssize(local) < std::min(source_count, destination_count)) {
      for (const size_t i : local) flags[i] = true;
      continue;
    }
    const std::vector<bool>& fewer = source_count < destination_count ? sources : destinations;
    for (size_t i = 0; i < flags.size(); ++i) flags[i] = flags[i] || fewer[i];
  }
  return flagged(endpoints, flags);
}

bool is_raised(const Evaluation& evaluation) {
  return evaluation.incidents.open().contains(Subject::of(Rule::Unroutable).key);
}

// What cannot be seen has not been mended: all routes, or those of the switch that was at fault.
void keep_unseen(Evaluation& evaluation, const SettledRoutes* routes) {
  const auto keep = [&](Finding& finding) {
    if (routes) {
      const auto table = routes->tables.find(finding.port.value_or(PortKey{}).node);
      if (table == routes->tables.end() || table->second) return;
    }
    finding.confirmed = evaluation.now;
  };
  evaluation.incidents.amend(Subject::of(Rule::Unroutable).key, Rule::Unroutable, keep);
}

// Routes stay on a link that is down while there is no manager, or on one that it left in Init.
bool is_explained(const Evaluation& evaluation, const RouteFault& fault) {
  const Port* port = evaluation.topology.port(fault.place);
  if (fault.cause != RouteEnd::LinkDown || !port || is_raised(evaluation)) return false;
  const auto& managers = evaluation.record.managers;
  return port->up() || !managers ||
         std::ranges::count(*managers, ManagerState::Master, &SubnetManager::state) == 0;
}

}  // namespace

void BrokenRoutes::survey(const SettledRoutes& routes) {
  const Topology& topology = *routes.topology;
  const Routing routing([&](Guid node) -> std::optional<ForwardingTable> {
    const auto found = routes.tables.find(node);
    if (found == routes.tables.end() || !found->second) return {};
    return *found->second;
  });
  RouteSurvey found = survey_routes(topology, routing);
  *this = {};
  if (found.faults.empty()) return;
  endpoints_ = std::move(found.endpoints);
  faults_ = std::move(found.faults);
  for (const RouteFault& fault :
       std::span(faults_).first(std::min(faults_.size(), kMostFollowed))) {
    const Lid lid = fault.pairs.example_lid;
    const Route route = trace_route(topology, routing, fault.pairs.example_source, lid);
    for (const PortKey exit : route.exits) suspects_.push_back({exit.node, lid});
    suspects_.push_back({route.last, lid});
  }

  const Port* own = topology.port(topology.origin);
  const auto fails = [&](PortKey from, Lid to) {
    const RouteEnd end = trace_route(topology, routing, from, to).end;
    return end != RouteEnd::Arrived && end != RouteEnd::TableUnknown;
  };
  for (const PortKey port : endpoints_) {
    if (own && (fails(topology.origin, topology.port(port)->lid) || fails(port, own->lid))) {
      cut_off_.insert(port.node);
    }
  }
}

Finding BrokenRoutes::describe(const Topology& topology,
                               std::span<const RouteFault* const> faults) const {
  const RouteFault& worst = *faults.front();
  Finding finding{.rule = Rule::Unroutable,
                  .port = worst.place,
                  .evidence = std::string(what_happens(worst.cause))};
  if (faults.size() > 1) {
    finding.evidence += ", and routes fail at " + count_of(faults.size() - 1, "more place");
  }
  const std::vector<PortKey> sources = in_any(endpoints_, faults, &PairSet::sources);
  finding.related = fewest_of_each(topology, endpoints_, faults);
  std::string_view verb = "reach, or be reached from,";
  // Hosts that every leaf has lost may outnumber one leaf's, but not those of all.
  for (const auto& [side, its_verb] :
       {std::pair(&sources, "reach"), {&destinations_, "be reached from"}}) {
    if (side->size() > finding.related.size()) continue;
    finding.related = *side;
    verb = its_verb;
  }
  const size_t others =
      std::min(std::max(sources.size(), destinations_.size()), endpoints_.size() - 1);
  finding.evidence +=
      fmt::format("; {} cannot {} {}{}", count_of(finding.related.size(), "host port"), verb,
                  finding.related.size() > 1 ? "up to " : "", count_of(others, "other"));
  return finding;
}

void BrokenRoutes::judge(Evaluation& evaluation, const RouteState& state) {
  const Subject subject = Subject::of(Rule::Unroutable);
  const RuleSettings& settings = evaluation.rules.of(Rule::Unroutable, subject);
  if (state.activity < RouteActivity::Blocked || !settings.severity) {
    *this = {};
    return;
  }
  if (!state.settled || state.outdated) {
    if (is_raised(evaluation)) evaluation.cut_off = &cut_off_;
    return keep_unseen(evaluation, nullptr);
  }
  if (surveyed_.lock() != state.settled) survey(*state.settled);
  surveyed_ = state.settled;

  std::vector<const RouteFault*> faults;
  for (const RouteFault& fault : faults_) {
    if (!is_explained(evaluation, fault)) faults.push_back(&fault);
  }
  if (faults.empty()) return keep_unseen(evaluation, state.settled.get());
  if (faults != described_) {
    described_ = faults;
    destinations_ = in_any(endpoints_, faults, &PairSet::destinations);
    finding_ = describe(*state.settled->topology, faults);
  }
  evaluation.cut_off = &cut_off_;

  // Each destination has its own time, or hosts that boot one after another would add up to a
  // fault. One that has gone down since the tables were read does not count.
  std::optional<Time> since;
  size_t followed = 0;
  for (const PortKey key : destinations_) {
    const Port* port = evaluation.topology.port(key);
    if (!port || port->state != PortState::Active) continue;
    const Time began = evaluation.memories.in_state(key, Rule::Unroutable, evaluation.now);
    since = std::min(began, since.value_or(began));
    if (++followed == kMostFollowed) break;
  }
  if (!since) return;
  const Milliseconds lasted = std::max(state.checked - *since, Milliseconds());
  if (lasted < settings.after && !is_raised(evaluation)) return;
  finding_.since = *since;
  evaluation.confirm_state(subject, finding_);
}

}  // namespace perfmgr::health
