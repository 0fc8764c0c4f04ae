#include "perfmgr/commands/jobs/cable_use.h"

#include <algorithm>

#include "base/text.h"
#include "perfmgr/commands/jobs/job_routes.h"
#include "perfmgr/history/selection.h"
#include "storage/reader.h"
#include "storage/routing.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;
using namespace std::chrono_literals;

constexpr size_t kMostSpans = 48;

// Each by the link that leaves the selected port.
std::vector<LinkId> selected_cables(const history::Selected& selected, const LinkGraph& graph) {
  std::vector<LinkId> cables;
  std::vector<bool> chosen(graph.size());
  for (const naming::Selection& selection : selected.ports) {
    for (const LinkId id : graph.leaving(selection.node)) {
      if (!selection.covers(graph[id].port) || chosen[id]) continue;
      chosen[id] = chosen[graph[id].reverse] = true;
      cables.push_back(id);
    }
  }
  return cables;
}

// When these cables went down or came up, which changes who uses them whatever the tables say.
std::vector<Time> changes_of(history::Source& source, const LinkGraph& graph,
                             std::span<const LinkId> cables, Period period) {
  storage::EventFilter filter{.kinds = {EventKind::LinkUp, EventKind::LinkDown}};
  std::set<PortKey> ports;
  for (const LinkId id : cables) {
    ports.insert({graph[id].port, graph.far_end(id)});
    if (filter.nodes.empty() || filter.nodes.back() != graph[id].port.node) {
      filter.nodes.push_back(graph[id].port.node);
    }
  }
  std::vector<Time> times;
  for (const Event& event : source.reader().events(period, filter)) {
    if (event.subject && ports.contains(*event.subject)) times.push_back(event.time + 1ms);
  }
  return times;
}

// The parts of a span between the changes, which are in order.
std::vector<Period> cut(Period span, std::span<const Time> changes) {
  std::vector<Period> parts{span};
  for (const Time time : changes) {
    if (time <= parts.back().since || time >= span.until) continue;
    parts.back().until = time;
    parts.push_back({time, span.until});
  }
  return parts;
}

// Finds the jobs that use some cables, for one set of routes after another.
class CableUsers {
 public:
  CableUsers(const LinkGraph& graph, std::span<const LinkId> cables,
             std::span<const PlacedJob> jobs)
      : graph_(graph), cables_(cables), jobs_(jobs), shares_(jobs.size()), done_(jobs.size()) {}

  void take_routes() { done_.assign(jobs_.size(), false); }

  // `paths` is called only if they are needed.
  void add(Period period, const std::function<const Paths&()>& paths) {
    std::vector<LinkId> up;
    for (const LinkId id : cables_) {
      if (graph_[id].up) up.push_back(id);
    }
    for (size_t i = 0; i < jobs_.size() && !up.empty(); ++i) {
      if (done_[i] || !jobs_[i].period.overlaps(period)) continue;
      std::vector<LinkId> ports;
      for (const JobPort& port : ports_of(jobs_[i], graph_)) {
        if (port.held.overlaps(period)) ports.push_back(port.link);
      }
      add(i, ports, up, paths);
      // A cable that flaps must not make each job be routed thousands of times.
      done_[i] = up.size() == cables_.size();
    }
  }

  std::vector<std::optional<float>> shares() && { return std::move(shares_); }

 private:
  void add(size_t job, std::span<const LinkId> ports, std::span<const LinkId> cables,
           const std::function<const Paths&()>& paths) {
    const auto count = float(ports.size());
    std::vector<float> pairs;
    for (const LinkId id : cables) {
      const Link& link = graph_[id];
      float share = 0;
      if (link.from_host || link.to_host) {
        const bool own = std::ranges::count(ports, link.from_host ? id : link.reverse) > 0;
        share = own ? 2 / count : 0;
      } else if (jobs_[job].host_count > 1 && ports.size() > 1) {
        if (pairs.empty()) pairs = paths().pairs(ports);
        share = (pairs[id] + pairs[link.reverse]) / (count * (count - 1));
      }
      if (share > 0) shares_[job] = std::max(shares_[job].value_or(0), std::min(share, 1.0F));
    }
  }

  const LinkGraph& graph_;
  std::span<const LinkId> cables_;
  std::span<const PlacedJob> jobs_;
  std::vector<std::optional<float>> shares_;
  std::vector<bool> done_;  // under the present routes
};

}  // namespace

CableUse find_cable_use(history::Source& source, const std::string& selector,
                        std::span<const PlacedJob> jobs, Period period, bool only_at_end) {
  const history::Selected selected = history::select(source, {&selector, 1}, period);
  FrameReader frames(source, period);
  LinkHistory links(source, period);
  const LinkGraph& graph = links.graph();
  const std::vector<LinkId> cables = selected_cables(selected, graph);
  if (cables.empty()) {
    throw UsageError(
        "'{:.100}' names no cable. 'perfmgr-query ports' shows what is cabled to what.",
        printable(selector));
  }
  CableUse use{.cables = fmt::format("these {} cables", cables.size())};
  if (cables.size() == 1) {
    const Names& names = selected.names.all();
    use.cables = fmt::format("the cable {} <-> {}", name_of(names, graph[cables[0]].port),
                             name_of(names, graph.far_end(cables[0])));
  }

  // Spans overlap, so their parts are put in order for the links' states to move only forwards.
  std::vector<RouteSpan> parts;
  const std::vector<Time> changes = changes_of(source, graph, cables, period);
  for (const RouteSpan& span : route_spans(source, frames, kMostSpans)) {
    for (const Period part : cut(span.period, changes)) parts.push_back({part, span.tables});
  }
  if (only_at_end) parts = {{{period.until - 1ms, period.until}, period.until}};
  std::ranges::stable_sort(parts, {}, [](const RouteSpan& part) { return part.period.since; });

  CableUsers users(graph, cables, jobs);
  std::optional<Paths> paths;
  std::optional<Time> tables;
  const auto paths_now = [&]() -> const Paths& {
    if (paths) return *paths;
    paths.emplace(graph, storage::read_routing(source.reader().database(), *tables));
    paths->assume(frames.paths().mode());
    use.modes.insert(paths->mode());
    return *paths;
  };
  for (const RouteSpan& part : parts) {
    source.check();
    links.move_to(part.period.since);
    if (tables != part.tables) users.take_routes();
    tables = part.tables;
    paths.reset();
    users.add(part.period, paths_now);
  }
  use.shares = std::move(users).shares();
  return use;
}

}  // namespace perfmgr::commands
