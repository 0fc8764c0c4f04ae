#include "perfmgr/analysis/job_analysis.h"

#include <algorithm>

#include "perfmgr/analysis/episode_finder.h"
#include "storage/reader.h"

namespace perfmgr::analysis {
namespace {

constexpr size_t kMostEvents = 100'000;

}  // namespace

JobAnalysis::JobAnalysis(history::Source& source, Run run)
    : source_(source),
      run_(std::move(run)),
      frames_(source, run_.period),
      hosts_(select_hosts(source, run_)),
      share_(graph(), find_ports(run_, hosts_, graph())),
      wording_(graph(), hosts_.names.all()),
      traffic_(graph(), share_) {
  frames_.plan_for_job([&](LinkId id) { return traffic_.in_reach(id); });
}

void JobAnalysis::examine(const std::function<void(const Frame&)>& also) {
  EpisodeFinder finder(graph(), frames_.subgraph(), &share_);
  frames_.read([&](const Frame& frame) {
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
  judgement_ = judge(graph(), traffic_, std::move(finder).finish().worst, time_running(),
                     lost_link_ || !dead_rails_.empty());
  refine_edges(1);
  for (const Impact& impact : judgement_.impacts) {
    roots_.insert({impact.episode.root, graph()[impact.episode.root].reverse});
  }
  std::erase_if(events_, [&](const Event& event) { return !concerns(event); });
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
