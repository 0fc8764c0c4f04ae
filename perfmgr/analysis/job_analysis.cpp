#include "perfmgr/analysis/job_analysis.h"

#include <algorithm>

#include "perfmgr/analysis/episode_finder.h"
#include "storage/reader.h"

namespace perfmgr::analysis {
namespace {

constexpr size_t kMostEvents = 100'000;
constexpr int kMostReroutes = 4;

}  // namespace

JobAnalysis::JobAnalysis(history::Source& source, Run run)
    : source_(source),
      run_(std::move(run)),
      frames_(source, run_.period),
      hosts_(select_hosts(source, run_)),
      share_(graph(), find_ports(run_, hosts_, graph())),
      wording_(graph(), hosts_.names.all()),
      traffic_(graph(), share_),
      shortest_(links_between(Paths(graph()), share_.ports())) {
  frames_.plan_for_job([&](LinkId id) { return shortest_[id]; });
}

// A switch's table is read some time after it changed. So between two readings, the job may have
// been on the routes of either.
std::vector<JobAnalysis::Routes> JobAnalysis::find_routes() {
  routing_ = frames_.paths().mode();
  if (routing_ != RoutingMode::Static) return {{run_.period.since, shortest_}};
  std::vector<bool> later = links_between(frames_.paths(), share_.ports());
  std::vector<Routes> routes;
  const std::vector<Time> times = frames_.reroutes();
  // One reroute is found at each switch in turn, and reading all the tables is dear.
  const Milliseconds spacing = run_.period.length() / kMostReroutes;
  std::vector<bool> either = later;
  for (size_t first = times.size(); first > 0;) {
    const Time last = times[first - 1];
    routes.push_back({last, either});
    while (first > 0 && times[first - 1] >= last - spacing) --first;
    const auto earlier =
        links_between(frames_.paths_at(times[first] - Milliseconds(1)), share_.ports());
    for (const LinkId id : graph().all()) either[id] = earlier[id] || later[id];
    later = earlier;
  }
  routes.push_back({run_.period.since, either});
  return routes;
}

void JobAnalysis::examine(const std::function<void(const Frame&)>& also) {
  std::vector<Routes> routes = find_routes();
  const auto route_until = [&](Time time) {
    for (; !routes.empty() && routes.back().since <= time; routes.pop_back()) {
      share_.route(std::move(routes.back().links));
    }
  };
  route_until(run_.period.since);
  JobWaiting waiting(graph(), share_);
  EpisodeFinder finder(graph(), frames_.subgraph(), std::bind_front(&JobWaiting::add, &waiting),
                       &frames_.paths());
  frames_.read([&](const Frame& frame) {
    route_until(frame.period.since);
    share_.update(frame);
    traffic_.add(frame);
    finder.add(frame);
    if (also) also(frame);
  });
  load_events();
  // A glob also takes in hosts that are off, and an array's tasks get their hosts at other times.
  const bool all_ran = run_.allocations.size() == 1 &&
                       run_.allocations[0].hosts.find_first_of("*?") == std::string::npos;
  dead_rails_ = find_dead_rails(source_, hosts_, run_.period, all_ran);
  judgement_ = judge(traffic_, waiting, std::move(finder).finish().worst, time_running(),
                     lost_link_ || !dead_rails_.empty());
  manager_troubles_ = find_manager_troubles(source_, run_.period);
  // Traffic that flows needs no subnet manager, but a job without any may have failed to connect.
  if (!manager_troubles_.empty() && judgement_.outcome == Outcome::Idle) {
    judgement_.outcome = Outcome::Unconnected;
    judgement_.lost = Estimate::exactly(kUnknown);
  }
  refine_edges(1);
  for (const Impact& impact : judgement_.impacts) {
    roots_.insert({impact.episode.root, graph()[impact.episode.root].reverse});
  }
  std::erase_if(events_, [&](const Event& event) { return !concerns(event); });
}

Culprits JobAnalysis::culprits() const {
  if (judgement_.outcome != Outcome::Root) return {};
  const Episode& episode = judgement_.impacts.front().episode;
  if (episode.kind == RootKind::Degraded || episode.kind == RootKind::Unexplained) return {};
  Culprits culprits{.period = episode.period};
  const auto add = [&](LinkId link, float bytes) {
    const auto port = std::ranges::lower_bound(share_.ports(), link, {}, &JobPort::link);
    const bool own =
        port != share_.ports().end() && port->link == link && port->held.overlaps(episode.period);
    if (!own) culprits.adapters.push_back({link, or_zero(bytes)});
  };
  const Link& root = graph()[episode.root];
  if (root.to_host) add(root.reverse, episode.evidence.utilisation * root.capacity);
  for (const Victim& sender : episode.senders.worst) add(sender.link, sender.bytes_during);
  return culprits;
}

void JobAnalysis::refine_edges(size_t count) {
  for (; refined_ < std::min(count, judgement_.impacts.size()); ++refined_) {
    frames_.refine_edges(judgement_.impacts[refined_].episode);
  }
}

void JobAnalysis::load_events() {
  using enum EventKind;
  const storage::EventFilter filter{
      .kinds = {LinkUp, LinkDown, Recabled, RateChanged, NodeGone, Rebooted, Silent},
      .limit = kMostEvents};
  events_ = source_.reader().events(run_.period, filter);
  std::erase_if(events_, [](const Event& event) { return !event.subject; });
  const auto lost =
      std::ranges::find_if(events_, [&](const Event& event) { return lost_by_job(event); });
  if (lost != events_.end()) lost_link_ = *lost;
}

bool JobAnalysis::concerns(const Event& event) const {
  for (const LinkId id : graph().leaving(event.subject->node)) {
    const bool its_port = event.subject->number == 0 || graph()[id].port == *event.subject;
    if (its_port && concerns(id)) return true;
  }
  return false;
}

// A spare port that goes down costs the job nothing.
bool JobAnalysis::lost_by_job(const Event& event) const {
  const auto id = event.kind == EventKind::LinkDown ? graph().find(*event.subject) : std::nullopt;
  if (!id) return false;
  const LinkId out = graph()[*id].from_host ? *id : graph()[*id].reverse;
  const auto ports = share_.ports();
  const auto port = std::ranges::find(ports, out, &JobPort::link);
  if (port == ports.end() || !port->held.contains(event.time)) return false;
  const PortTraffic& traffic = traffic_.ports()[size_t(port - ports.begin())];
  return traffic.sent.value() + traffic.received.value() >= kIdle * graph()[out].capacity;
}

}  // namespace perfmgr::analysis
