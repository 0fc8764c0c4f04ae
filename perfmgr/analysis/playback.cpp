#include "perfmgr/analysis/playback.h"

#include <algorithm>
#include <map>

#include "base/units.h"
#include "perfmgr/analysis/episode_edges.h"
#include "perfmgr/analysis/survey.h"
#include "perfmgr/history/scope.h"
#include "storage/reader.h"
#include "storage/samples/tiers.h"

namespace perfmgr::analysis {
namespace {

using namespace std::chrono_literals;

Period outwards(Period period, Milliseconds step) {
  return {storage::round_down(period.since, step), storage::round_up(period.until, step)};
}

Period inwards(Period period, Milliseconds step) {
  return {storage::round_up(period.since, step), storage::round_down(period.until, step)};
}

}  // namespace

Playback::Playback(history::Source& source, Period period)
    : source_(source), asked_(period), examined_(period), links_(source, period), focus_(graph()) {
  find_recordings();
  if (profiled_) resolution_.finest = source.finest_step(*profiled_);
}

void Playback::find_recordings() {
  for (const storage::Recording& recording : source_.reader().recordings(asked_)) {
    watched_ = true;
    if (recording.mode != Mode::Profile) continue;
    resolution_.interval = std::max(resolution_.interval, recording.interval);
    // The readings of a sweep come after its start.
    const Period read =
        overlap(asked_, {recording.period.since, recording.period.until + recording.interval});
    if (read.length() > 0ms) profiled_ = {profiled_.value_or(read).since, read.until};
  }
}

// It takes in a little more than the period, where that is much quicker.
void Playback::plan_for_fabric() {
  if (!profiled_) return;
  narrow_focus({});
  if (edges_are_costly()) profiled_ = outwards(*profiled_, rollup_step(resolution_));
  zoom_in_on_stalls();
}

// It leaves out what was partly counted outside the period, as the hosts then had other work.
void Playback::plan_for_job(const std::function<bool(LinkId)>& needed) {
  if (!profiled_) return;
  narrow_focus(needed);
  if (edges_are_costly()) {
    examined_ = inwards(asked_, rollup_step(resolution_));
    profiled_ = inwards(*profiled_, rollup_step(resolution_));
  } else if (step_ <= 3 * resolution_.interval) {
    examined_.since = std::min(asked_.since + resolution_.interval, asked_.until);
    profiled_->since = std::clamp(examined_.since, profiled_->since, profiled_->until);
  }
}

void Playback::narrow_focus(const std::function<bool(LinkId)>& needed) {
  if (worth_surveying(graph().size(), profiled_->length(), resolution_)) {
    const Period whole = outwards(*profiled_, survey_step(profiled_->length(), resolution_));
    const auto totals = source_.reader().totals({focus_.ends, whole, kFrameCounters}).ports;
    measure(graph(), focus_, whole, totals, means_);
    Survey survey(graph(), focus_, totals);
    for (const LinkId id : links_.changed_links()) survey.suspect(id);
    focus_ = survey.focus(needed);
  }
  step_ = choose_step(graph().size(), focus_.links.size(), profiled_->length(), resolution_);
}

bool Playback::edges_are_costly() const {
  return analysis::edges_are_costly(focus_.links.size(), profiled_->length(), step_, resolution_);
}

void Playback::zoom_in_on_stalls() {
  const Milliseconds fine = rollup_step(resolution_);
  if (!profiled_ || step_ <= 2 * fine) return;
  std::map<Time, float> heat;
  source_.reader().fabric_summaries(
      *profiled_, {Counter::XmitWait}, fine, [&](Period bucket, std::span<const Summary> sums) {
        float& most = heat[storage::round_down(bucket.since, step_)];
        most = std::max(most, float(sums[0].mean_rate(Counter::XmitWait).value_or(0)));
      });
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

void Playback::play(const std::function<void(const Frame&)>& visit) {
  if (!profiled_) return;
  storage::SampleQuery query{.ports = focus_.ends, .counters = kFrameCounters};
  Frame frame = means_;
  const auto play_bucket = [&](Period bucket, std::span<const Summary> summaries) {
    source_.check();
    links_.advance_to(bucket.until);
    measure(graph(), focus_, bucket, summaries, frame);
    if (std::ranges::any_of(focus_.cables, [&](LinkId id) { return frame[id].sampled; })) {
      visit(frame);
    } else {
      // The means must not pass for a recording where there was a gap.
      visit({bucket, std::vector<Load>(graph().size())});
    }
  };
  std::optional<storage::Coverage> whole;
  for (const Stretch& stretch : interleave(*profiled_, step_, hot_, rollup_step(resolution_))) {
    query.period = stretch.period;
    const storage::Coverage part = source_.reader().summaries(query, stretch.step, play_bucket);
    if (!whole) whole = part;
    whole->period.until = part.period.until;
  }
  if (whole) source_.note(*whole, *profiled_);
}

void Playback::sharpen(Episode& episode) const {
  // Frames may reach a little outside the period.
  episode.period = overlap(episode.period, asked_);
  if (resolution_.finest > 0ms || step_ > 1h) return;
  episode.period =
      exact_period(source_.reader(), graph(), episode, step_, asked_).value_or(episode.period);
}

}  // namespace perfmgr::analysis
