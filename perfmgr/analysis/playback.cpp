#include "perfmgr/analysis/playback.h"

#include <algorithm>
#include <map>

#include "base/units.h"
#include "perfmgr/analysis/survey.h"
#include "storage/reader.h"

namespace perfmgr::analysis {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostLinkEvents = 100'000;

Time floor_to(Time time, Milliseconds step) { return time - time.time_since_epoch() % step; }

Time ceil_to(Time time, Milliseconds step) { return floor_to(time + step - 1ms, step); }

Period outwards(Period period, Milliseconds step) {
  return {floor_to(period.since, step), ceil_to(period.until, step)};
}

// A rollup starts at a round time, so it may start a little before the first sample ever taken.
Milliseconds finest_left(const storage::Status& status, Time since, Milliseconds interval) {
  const auto lost = [&](const auto& tier, const auto& coarser, Milliseconds coarser_step) {
    return coarser && (!tier || std::max(since, coarser->since + coarser_step) < tier->since);
  };
  if (lost(status.minutes, status.hours, 1h) && lost(status.samples, status.hours, 1h)) return 1h;
  if (lost(status.samples, status.minutes, 5min)) return rollup_step({interval, {}});
  return {};
}

}  // namespace

Playback::Playback(commands::Context& context, Period period)
    : context_(context),
      asked_(period),
      topology_(context.reader().topology(period.until - 1ms)),
      graph_(topology_),
      played_(all_cables(graph_)) {
  find_recordings();
  if (!profiled_) return;
  resolution_.finest = finest_left(context.status(), profiled_->since, resolution_.interval);
  step_ = choose_step(graph_.size(), graph_.size(), profiled_->length(), resolution_);
  load_changes();
}

void Playback::find_recordings() {
  for (const storage::Recording& recording : context_.reader().recordings(asked_)) {
    watched_ = true;
    if (recording.mode != Mode::Profile) continue;
    resolution_.interval = std::max(resolution_.interval, recording.interval);
    // The readings of a sweep come after its start.
    const Period read{std::max(asked_.since, recording.period.since),
                      std::min(asked_.until, recording.period.until + recording.interval)};
    if (read.length() > 0ms) profiled_ = {profiled_.value_or(read).since, read.until};
  }
}

void Playback::load_changes() {
  storage::Reader& reader = context_.reader();
  for (const storage::RateChange& change : reader.rate_changes(asked_)) {
    if (!change.before.known() || !change.after.known()) continue;
    changes_.push_back({change.time, change.port, change.before, change.after});
  }
  const storage::EventFilter filter{
      .kinds = {EventKind::LinkUp, EventKind::LinkDown, EventKind::Recabled, EventKind::Replaced},
      .limit = kMostLinkEvents};
  for (const Event& event : reader.events(asked_, filter)) {
    if (event.kind == EventKind::Recabled || event.kind == EventKind::Replaced) {
      context_.note(
          "The cabling changed in this period (see `events`), and stalls were followed along the "
          "cables as they were at its end.");
      continue;
    }
    for (const auto& port : {event.subject, event.other}) {
      if (!port) continue;
      changes_.push_back(
          {.time = event.time, .port = *port, .went_down = event.kind == EventKind::LinkDown});
    }
  }
  std::ranges::stable_sort(changes_, {}, &Change::time);
  for (size_t i = changes_.size(); i-- > 0;) apply(changes_[i], false);
}

void Playback::apply(const Change& change, bool forwards) {
  Port* port = topology_.port(change.port);
  if (!port) return;
  if (change.after.known()) {
    port->rate = forwards ? change.after : change.before;
  } else {
    port->state = change.went_down == forwards ? PortState::Down : PortState::Active;
  }
  graph_.update(*topology_.node(change.port.node), *port);
}

void Playback::focus(const std::function<bool(LinkId)>& needed) {
  if (!profiled_ || !worth_surveying(graph_.size(), profiled_->length(), resolution_)) return;
  const Period whole = outwards(*profiled_, rollup_step(resolution_));
  const auto totals =
      context_.reader().totals({ends_of(graph_, played_), whole, kFrameCounters}).ports;
  measure(graph_, played_, whole, totals, means_);
  Survey survey(graph_, played_, totals);
  for (const Change& change : changes_) {
    if (const auto id = graph_.find(change.port)) survey.suspect(*id);
  }
  played_ = survey.cables_to_play(needed);
  step_ = choose_step(graph_.size(), 2 * played_.size(), profiled_->length(), resolution_);
}

void Playback::keep_inside() {
  if (!profiled_) return;
  if (edges_are_costly(graph_.size(), profiled_->length(), resolution_)) {
    const Milliseconds rollup = rollup_step(resolution_);
    profiled_ = {ceil_to(profiled_->since, rollup), floor_to(profiled_->until, rollup)};
  } else if (step_ <= 3 * resolution_.interval) {
    profiled_->since =
        std::clamp(asked_.since + resolution_.interval, profiled_->since, profiled_->until);
  }
}

void Playback::round_outwards() {
  if (profiled_ && edges_are_costly(graph_.size(), profiled_->length(), resolution_)) {
    profiled_ = outwards(*profiled_, rollup_step(resolution_));
  }
}

void Playback::zoom_in_on_stalls() {
  const Milliseconds fine = rollup_step(resolution_);
  if (!profiled_ || step_ <= 2 * fine) return;
  std::map<Time, float> heat;
  context_.reader().fabric_summaries(
      *profiled_, {Counter::XmitWait}, fine, [&](Period bucket, std::span<const Summary> sums) {
        float& most = heat[floor_to(bucket.since, step_)];
        most = std::max(most, float(sums[0].mean_rate(Counter::XmitWait).value_or(0)));
      });
  for (const auto& [start, stall] : heat) {
    if (stall > 0) hot_.push_back(start);
  }
  std::ranges::stable_sort(hot_, std::greater(), [&](Time start) { return heat[start]; });
  const size_t affordable = 2 * most_frames(graph_.size()) / size_t(step_ / fine);
  hot_.resize(std::min(hot_.size(), affordable));
  std::ranges::sort(hot_);
  context_.note(fmt::format(
      "A period this long is examined in steps of {}, and the {} with the most stall in steps of "
      "{}. Ask about a shorter one to find brief episodes.",
      format_duration(step_), hot_.size(), format_duration(fine)));
}

void Playback::play(const std::function<void(const Frame&)>& visit) {
  if (!profiled_) return;
  storage::SampleQuery query{.ports = ends_of(graph_, played_), .counters = kFrameCounters};
  Frame frame = means_;
  Frame nothing{.loads = std::vector<Load>(means_.loads.size())};
  size_t next_change = 0;
  const auto play_bucket = [&](Period bucket, std::span<const Summary> summaries) {
    context_.check();
    for (; next_change < changes_.size() && changes_[next_change].time < bucket.until;
         ++next_change) {
      apply(changes_[next_change], true);
    }
    measure(graph_, played_, bucket, summaries, frame);
    // The means must not pass for a recording where there was a gap.
    const auto seen = [&](LinkId id) { return known(frame[id].bytes) || known(frame[id].stall); };
    nothing.period = bucket;
    visit(means_.loads.empty() || std::ranges::any_of(played_, seen) ? frame : nothing);
  };
  for (const Stretch& stretch : interleave(*profiled_, step_, hot_, rollup_step(resolution_))) {
    query.period = stretch.period;
    context_.note(context_.reader().summaries(query, stretch.step, play_bucket), stretch.period);
  }
}

// From the start of the first to the end of the last sample in which the counter was near its
// highest rate in the window.
std::optional<Period> Playback::active_samples(LinkId link, Counter counter, Period window) const {
  std::vector<std::pair<Period, double>> rates;
  double highest = 0;
  context_.reader().samples(
      {{graph_[link].port}, window, {counter}}, [&](size_t, const Sample& sample) {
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

void Playback::sharpen(Episode& episode) const {
  // Frames may reach a little outside the period.
  episode.period = {std::max(episode.period.since, asked_.since),
                    std::min(episode.period.until, asked_.until)};
  if (resolution_.finest > 0ms || step_ > 1h) return;
  const auto& ports = episode.ports.worst;
  const auto witness = std::ranges::find_if(ports, &Victim::measured);
  const bool by_stall = witness != ports.end();
  if (!by_stall && episode.kind == RootKind::Degraded) return;
  const auto active = [&](Time since, Time until) {
    const Period window{std::max(since, asked_.since), std::min(until, asked_.until)};
    return by_stall ? active_samples(witness->link, Counter::XmitWait, window)
                    : active_samples(episode.root, Counter::XmitBytes, window);
  };
  const auto [since, until] = episode.period;
  const auto start = active(since - step_, since + step_);
  const auto end = active(until - step_, until + step_);
  if (!start || !end || start->since >= end->until) return;
  episode.period = {std::max(start->since, asked_.since), end->until};
}

}  // namespace perfmgr::analysis
