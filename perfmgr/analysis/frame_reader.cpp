#include "perfmgr/analysis/frame_reader.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/units.h"
#include "perfmgr/analysis/troubled_links.h"
#include "perfmgr/history/scope.h"
#include "storage/granularity.h"
#include "storage/reader.h"
#include "storage/routing.h"
#include "storage/tables/forwarding_table.h"

namespace perfmgr::analysis {
namespace {

// From the start of the first to the end of the last sample in which the counter was near its
// highest rate in the window.
std::optional<Period> active_samples(storage::Reader& reader, PortKey port, Counter counter,
                                     Period window) {
  std::vector<std::pair<Period, double>> rates;
  double highest = 0;
  reader.samples({{port}, window, {counter}}, [&](size_t, const Sample& sample) {
    if (sample.gap || !sample.known.has(counter)) return;
    const double rate = double(sample.deltas[counter]) / seconds_in(sample.duration);
    rates.emplace_back(Period{sample.time - sample.duration, sample.time}, rate);
    highest = std::max(highest, rate);
  });
  std::optional<Period> active;
  const double least = highest * (counter == Counter::XmitWait ? 0.3 : kFull);
  for (const auto& [period, rate] : rates) {
    if (rate > least) active = {active.value_or(period).since, period.until};
  }
  return active;
}

using namespace std::chrono_literals;

// When an episode that was found in frames of this step began and ended, by the samples of its
// worst victim or its root. It lies within `bounds`. None if the samples do not show it.
std::optional<Period> exact_period(storage::Reader& reader, const LinkGraph& graph,
                                   const Episode& episode, Milliseconds step, Period bounds) {
  const auto& ports = episode.ports.worst;
  const auto witness = std::ranges::find_if(ports, &Victim::measured);
  const bool by_stall = witness != ports.end();
  if (!by_stall && episode.kind == RootKind::Degraded) return {};
  const auto active_around = [&](Time edge) {
    return active_samples(reader, graph[by_stall ? witness->link : episode.root].port,
                          by_stall ? Counter::XmitWait : Counter::XmitBytes,
                          overlap({edge - step, edge + step}, bounds));
  };
  const auto start = active_around(episode.period.since);
  const auto end = active_around(episode.period.until);
  if (!start || !end || start->since >= end->until) return {};
  return overlap({start->since, end->until}, bounds);
}

}  // namespace

Resolution resolution_of(history::Source& source, Period period) {
  Resolution resolution{.finest = source.finest_step(period)};
  for (const storage::Recording& recording : source.reader().recordings(period)) {
    if (recording.mode != Mode::Profile) continue;
    resolution.interval = std::max(resolution.interval, recording.interval);
  }
  return resolution;
}

FrameReader::FrameReader(history::Source& source, Period period)
    : source_(source),
      asked_(period),
      examined_(period),
      links_(source, period),
      subgraph_(graph()) {
  find_recordings();
  if (profiled_) resolution_ = resolution_of(source, *profiled_);
}

void FrameReader::find_recordings() {
  for (const storage::Recording& recording : source_.reader().recordings(asked_)) {
    watched_ = true;
    if (recording.mode != Mode::Profile) continue;
    // The readings of a sweep come after its start.
    const Period read =
        overlap(asked_, {recording.period.since, recording.period.until + recording.interval});
    if (read.length() > 0ms) profiled_ = {profiled_.value_or(read).since, read.until};
  }
}

// Rounds the period outwards to whole rollups, where that is much quicker to read.
void FrameReader::plan_for_fabric() {
  if (!profiled_) return;
  narrow_subgraph({});
  if (edges_are_costly()) profiled_ = outwards(*profiled_, rollup_step(resolution_));
  zoom_in_on_stalls();
}

// Rounds the period inwards: a sample that began before the job also counts the hosts' other work.
void FrameReader::plan_for_job(const std::function<bool(LinkId)>& needed) {
  if (!profiled_) return;
  narrow_subgraph(needed);
  if (edges_are_costly()) {
    examined_ = inwards(asked_, rollup_step(resolution_));
    profiled_ = inwards(*profiled_, rollup_step(resolution_));
  } else if (step_ <= 3 * resolution_.interval) {
    examined_.since = std::min(asked_.since + resolution_.interval, asked_.until);
    profiled_->since = std::clamp(examined_.since, profiled_->since, profiled_->until);
  }
}

void FrameReader::narrow_subgraph(const std::function<bool(LinkId)>& needed) {
  if (worth_narrowing(graph().size(), profiled_->length(), resolution_)) {
    const Period whole = in_whole_rollups(*profiled_);
    const auto totals = source_.reader().totals({subgraph_.ends, whole, kFrameCounters}).ports;
    measure(graph(), subgraph_, whole, totals, means_);
    TroubledLinks troubled(graph(), subgraph_, totals);
    for (const LinkId id : links_.changed_links()) troubled.suspect(id);
    subgraph_ = troubled.subgraph(needed);
  }
  step_ = choose_step(graph().size(), subgraph_.links.size(), profiled_->length(), resolution_);
}

// Where there are many samples, rollups are much quicker to read.
Period FrameReader::in_whole_rollups(Period period) const {
  if (!worth_narrowing(graph().size(), period.length(), resolution_)) return period;
  return outwards(period, narrowing_step(period.length(), resolution_));
}

const Paths& FrameReader::paths() {
  if (paths_) return *paths_;
  paths_.emplace(graph(), storage::read_routing(source_.reader().database(), asked_.until));
  if (paths_->mode() == RoutingMode::NoTables) return *paths_;
  if (!profiled_) {
    paths_->assume(RoutingMode::Unclear);
    return *paths_;
  }
  // Traffic from before a reroute would not fit these tables.
  Period steady = *profiled_;
  if (const auto times = reroutes(); !times.empty()) {
    steady.since = std::clamp(times.back(), steady.since, steady.until);
  }
  const auto means_over = [&](Period part) {
    const Subgraph whole(graph());
    Period read = in_whole_rollups(part);
    read.since = std::max(read.since, steady.since);
    Frame means;
    measure(graph(), whole, read, source_.reader().totals({whole.ends, read, kFrameCounters}).ports,
            means);
    return means;
  };
  const bool measured = !means_.loads.empty() && steady == *profiled_;
  RoutingMode mode = detect_routing(*paths_, measured ? means_ : means_over(steady));
  // Over hours, one job after another evens the uplinks out under static routing too.
  if (mode == RoutingMode::Unclear && steady.length() > 2h) {
    mode = detect_routing(*paths_, means_over({steady.until - 30min, steady.until}));
  }
  paths_->assume(mode);
  return *paths_;
}

Paths FrameReader::paths_at(Time time) {
  Paths then(graph(), storage::read_routing(source_.reader().database(), time));
  then.assume(paths().mode());
  return then;
}

std::vector<Time> FrameReader::reroutes(Period period) const {
  std::set<Time> times;
  for (const NodeId node : graph().switches()) {
    const LinkRange links = graph().leaving(node);
    if (links.first == links.past) continue;
    const auto own = storage::read_forwarding_times(source_.reader().database(),
                                                    graph()[links.first].port.node, period);
    times.insert(own.begin(), own.end());
  }
  return {times.begin(), times.end()};
}

bool FrameReader::edges_are_costly() const {
  return analysis::edges_are_costly(subgraph_.links.size(), profiled_->length(), step_,
                                    resolution_);
}

void FrameReader::zoom_in_on_stalls() {
  const Milliseconds fine = rollup_step(resolution_);
  if (step_ < fine || step_ <= resolution_.interval) return;
  std::map<Time, float> heat;
  if (step_ > 2 * fine) {
    source_.reader().switch_wait(*profiled_, fine, [&](Period bucket, double wait) {
      float& most = heat[storage::round_down(bucket.since, step_)];
      most = std::max(most, float(wait));
    });
  }
  for (const auto& [start, stall] : heat) {
    if (stall > 0) hot_.push_back(start);
  }
  std::ranges::stable_sort(hot_, std::greater(), [&](Time start) { return heat[start]; });
  const size_t affordable = 2 * most_frames(graph().size()) / size_t(step_ / fine);
  hot_.resize(std::min(hot_.size(), affordable));
  std::ranges::sort(hot_);
  const std::string finer = hot_.empty()
                                ? ""
                                : fmt::format(", and the {} with the most stall in steps of {}",
                                              hot_.size(), format_duration(fine));
  source_.note(
      fmt::format("A period this long is examined in steps of {}{}. Ask about a shorter one to "
                  "find brief episodes.",
                  format_duration(step_), finer));
}

void FrameReader::read(const std::function<void(const Frame&)>& visit) {
  if (profiled_) read(interleave(*profiled_, step_, hot_, rollup_step(resolution_)), visit);
}

void FrameReader::read(std::span<const SteppedPeriod> stretches,
                       const std::function<void(const Frame&)>& visit) {
  if (!profiled_) return;
  Frame frame = means_;
  std::optional<storage::Coverage> whole;
  for (const SteppedPeriod& stretch : stretches) {
    const storage::Coverage part = links_.read(subgraph_, stretch, frame, visit);
    if (!whole) whole = part;
    whole->period.until = part.period.until;
  }
  if (whole) source_.note(*whole, *profiled_);
}

void FrameReader::refine_edges(Episode& episode, Milliseconds step) const {
  // Frames may reach a little outside the period.
  episode.period = overlap(episode.period, asked_);
  if (step > 1h || source_.finest_step(episode.period) > 0ms) return;
  episode.period =
      exact_period(source_.reader(), graph(), episode, step, asked_).value_or(episode.period);
}

}  // namespace perfmgr::analysis
