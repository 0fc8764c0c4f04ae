#include "perfmgr/analysis/job_screen.h"

#include <algorithm>
#include <map>

#include "base/periods.h"
#include "perfmgr/analysis/job_waiting.h"

namespace perfmgr::analysis {
namespace {

// Less than an analysis asks for, as the worst link of a long frame is not that of each moment.
constexpr float kLeastHindrance = kLeastLoss * 2 / 3;
constexpr float kLeastSeen = 0.8F;
constexpr float kMostUnseenLinks = 0.05F;
// At this many errors a second, the tracer can find a link faulty all the time.
constexpr float kSteadyErrors = 0.015F;
constexpr float kMostSecondsForError = 0.05F;
constexpr float kTrifle = 0.002F;

// The part of the time for which the link may count as faulty.
float faultiness(const Link& link, const Load& load) {
  return link.shortfall > 0 ? 1 : std::min(load.errors / kSteadyErrors, 1.0F);
}

bool is_idle(const Load& load) {
  return known(load.utilisation) && load.busy() < kIdle && !(load.peak >= kIdle);
}

}  // namespace

// One job's links in one frame.
class JobScreen::Visit {
 public:
  Visit(const JobScreen& screen, const Frame& frame) : screen_(screen), frame_(frame) {}

  // `own` is the job's likely bytes a second on the link.
  void add(LinkId id, float own) {
    const float hindrance = screen_.hindrance_[id];
    ++links_;
    unseen_ += !known(hindrance);
    if (!(hindrance >= kTrifle)) return;
    most = std::max(most, hindrance);
    const Link& link = screen_.graph_[id];
    const Load& load = frame_[id];
    const float share = load.bytes > own ? own / load.bytes : 1;
    const float waiting = waiting_on(load, share) + share * load.busy() * link.shortfall;
    const float by_others = std::min(2 * (1 - share), 1.0F);
    waited = std::max(waited, waiting);
    lost = std::max(lost, waiting * std::max(faultiness(link, load), by_others));
  }

  bool seen() const { return float(unseen_) <= kMostUnseenLinks * float(links_); }

  // Parts of the frame's time, on the worst link.
  float most = 0;
  float waited = 0;
  float lost = 0;

 private:
  const JobScreen& screen_;
  const Frame& frame_;
  size_t links_ = 0;
  size_t unseen_ = 0;
};

JobScreen::JobScreen(const LinkGraph& graph, std::span<const ScreenedJob> jobs)
    : graph_(graph), jobs_(jobs), tallies_(jobs.size()), hindrance_(graph.size()) {}

void JobScreen::route(const Paths& paths) {
  paths_ = &paths;
  for (Tally& tally : tallies_) tally.trunks.reset();
}

void JobScreen::measure_hindrance(const Frame& frame) {
  hindrance_at_.assign(graph_.node_count(), 0);
  for (const LinkId id : graph_.all()) {
    const Link& link = graph_[id];
    const Load& load = frame[id];
    // A host that fills its own link is not held up, and most adapters' stall is unknown.
    const bool filled = !link.from_host && (load.full() || load.peak >= kFull);
    const float most = or_zero(load.stall) + load.errors * kMostSecondsForError +
                       or_zero(load.utilisation) * (filled ? 1 : faultiness(link, load));
    const bool seen =
        load.unbroken && known(load.utilisation) && (link.from_host || known(load.stall));
    hindrance_[id] = seen || !link.up || most >= kLeastHindrance ? most : kUnknown;
    if (link.from_host || link.to_host) continue;
    hindrance_at_[link.from] = std::max(hindrance_at_[link.from], most);
    hindrance_at_[link.to] = std::max(hindrance_at_[link.to], most);
  }
}

std::vector<JobScreen::Trunk> JobScreen::trunks_of(const ScreenedJob& job) const {
  std::vector<LinkId> ports;
  bool one_switch = true;
  for (const JobPort& port : job.ports) {
    ports.push_back(port.link);
    one_switch &= graph_[port.link].to == graph_[ports.front()].to;
  }
  std::vector<Trunk> trunks;
  if (one_switch) return trunks;
  const std::vector<float> pairs = paths_->pairs(ports);
  const float all = float(ports.size()) * float(ports.size() - 1);
  for (const LinkId id : graph_.all()) {
    if (pairs[id] > 0 && !graph_[id].from_host && !graph_[id].to_host) {
      trunks.push_back({id, pairs[id] / all});
    }
  }
  return trunks;
}

void JobScreen::add(const Frame& frame) {
  measure_hindrance(frame);
  for (size_t i = 0; i < jobs_.size(); ++i) {
    if (jobs_[i].period.overlaps(frame.period)) add(frame, jobs_[i], tallies_[i]);
    if (jobs_[i].period.until <= frame.period.until) tallies_[i].trunks.reset();
  }
}

void JobScreen::add(const Frame& frame, const ScreenedJob& job, Tally& tally) const {
  Visit visit(*this, frame);
  float sent = 0;
  float received = 0;
  float at_its_switches = 0;
  size_t ports = 0;
  bool idle = true;
  for (const JobPort& port : job.ports) {
    if (!port.held.overlaps(frame.period)) continue;
    const Link& link = graph_[port.link];
    tally.link_down |= !link.up;
    if (!link.up) continue;
    const Load& out = frame[port.link];
    const Load& in = frame[link.reverse];
    visit.add(port.link, out.bytes);
    visit.add(link.reverse, in.bytes);
    sent += or_zero(out.bytes);
    received += or_zero(in.bytes);
    at_its_switches = std::max(at_its_switches, hindrance_at_[link.to]);
    idle &= is_idle(out) && is_idle(in);
    ++ports;
  }
  if (ports == 0) return;
  if (!idle) {
    if (!tally.trunks) tally.trunks = trunks_of(job);
    for (const Trunk& trunk : *tally.trunks) visit.add(trunk.link, trunk.share * sent);
    // What it exchanges with hosts outside it, such as file servers, takes ways that are not known.
    visit.most = std::max(visit.most, at_its_switches);
  }
  const auto seconds = float(seconds_in(overlap(job.period, frame.period).length()));
  if (visit.seen()) tally.seen += seconds;
  tally.idle &= idle || !visit.seen();
  tally.most_hindered += std::min(visit.most * frame.seconds(), seconds);
  tally.waited += visit.waited * seconds;
  const float lost = std::min(visit.lost, 1.0F);
  tally.steps.push_back({seconds, (sent + received) / float(ports), {0, lost, lost}});
}

std::vector<Screening> JobScreen::finish(std::span<const Event> events) const {
  std::multimap<Guid, const Event*> by_node;
  for (const Event& event : events) {
    for (const auto& port : {event.subject, event.other}) {
      if (port) by_node.emplace(port->node, &event);
    }
  }
  std::vector<Screening> screenings;
  for (size_t i = 0; i < jobs_.size(); ++i) {
    bool dropped = false;
    bool changed = false;  // so the graph does not show its links as it had them
    for (const JobPort& port : jobs_[i].ports) {
      for (auto [at, end] = by_node.equal_range(graph_[port.link].port.node); at != end; ++at) {
        const Event& event = *at->second;
        dropped |= event.kind == EventKind::LinkDown && port.held.contains(event.time);
        changed |= event.kind != EventKind::LinkDown && event.time >= port.held.since &&
                   (event.kind != EventKind::RateChanged || event.time < port.held.until);
      }
    }
    const Tally& tally = tallies_[i];
    const auto seconds = float(seconds_in(jobs_[i].period.length()));
    const bool seen = tally.seen >= kLeastSeen * seconds && !changed;
    const float lost = estimate_cost(tally.steps).lost.likely;
    // Its own congestion comes second to the fabric's, and a spare port can be down for years.
    const float by_links = dropped ? 1 : kLeastLoss * float(tally.link_down);
    const float by_waiting = (lost + tally.waited / 10 + tally.most_hindered / 100) / seconds;
    Screening screening{.lost_seconds = seen ? lost : kUnknown, .suspicion = by_links + by_waiting};
    using Result = Screening::Result;
    if (dropped || tally.link_down) {
      screening.result = Result::LinkDown;
      screening.lost_seconds = kUnknown;
    } else if (tally.most_hindered >= kLeastHindrance * seconds) {
      screening.result = Result::Hindered;
    } else if (seen) {
      screening.result = tally.idle ? Result::Idle : Result::Clear;
    }
    screenings.push_back(screening);
  }
  return screenings;
}

}  // namespace perfmgr::analysis
