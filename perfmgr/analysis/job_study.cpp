#include "perfmgr/analysis/job_study.h"

#include <algorithm>

#include "perfmgr/analysis/episode_finder.h"
#include "storage/reader.h"

namespace perfmgr::analysis {
namespace {

constexpr size_t kMostEvents = 10'000;

}  // namespace

JobStudy::JobStudy(commands::Context& context, Run run)
    : context_(context),
      run_(std::move(run)),
      playback_(context, run_.period),
      wording_(graph(), context.names()),
      share_(graph(), find_ports(context, run_, graph())),
      traffic_(graph(), share_) {
  playback_.focus([&](LinkId id) { return traffic_.in_reach(id); });
}

void JobStudy::examine(const std::function<void(const Frame&)>& also) {
  EpisodeFinder finder(graph(), &share_);
  playback_.keep_inside();
  playback_.play([&](const Frame& frame) {
    share_.update(frame);
    traffic_.add(frame);
    finder.add(frame);
    if (also) also(frame);
  });
  load_events();
  judgement_ = judge(graph(), traffic_, std::move(finder).finish().worst, run_.period,
                     lost_link_.has_value());
  sharpen(1);
}

void JobStudy::sharpen(size_t count) {
  for (; sharpened_ < std::min(count, judgement_.findings.size()); ++sharpened_) {
    playback_.sharpen(judgement_.findings[sharpened_].episode);
  }
}

void JobStudy::load_events() {
  using enum EventKind;
  const storage::EventFilter filter{
      .kinds = {LinkUp, LinkDown, Recabled, RateChanged, NodeGone, Rebooted, Silent},
      .limit = kMostEvents};
  for (Event& event : context_.reader().events(run_.period, filter)) {
    if (!event.subject) continue;
    bool in_reach = false;
    for (const LinkId id : graph().leaving(event.subject->node)) {
      const bool concerned = event.subject->number == 0 || graph()[id].port == *event.subject;
      in_reach |= concerned && traffic_.in_reach(id);
    }
    if (!in_reach) continue;
    if (!lost_link_ && lost_by_job(event)) lost_link_ = event;
    events_.push_back(std::move(event));
  }
}

// A spare port that goes down costs the job nothing.
bool JobStudy::lost_by_job(const Event& event) const {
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
