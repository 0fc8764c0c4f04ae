#include "perfmgr/commands/jobs/job_effects.h"

#include <algorithm>

#include "perfmgr/analysis/job_analysis.h"
#include "perfmgr/analysis/job_screen.h"
#include "perfmgr/analysis/verdict_text.h"
#include "perfmgr/commands/jobs/job_routes.h"
#include "storage/granularity.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;
using Result = Screening::Result;

constexpr size_t kMostReroutes = 12;
// The first sample of a job is not its own alone, and a verdict takes three more.
constexpr int kFewestSamples = 5;

// An analysis takes time in proportion to the fabric.
size_t affordable_analyses(size_t ports) {
  return std::clamp<size_t>(240'000 / std::max<size_t>(ports, 1), 4, 40);
}

// The period in up to five times the frames of one analysis, and in few frames the time for which
// its jobs ran before and after it.
std::vector<SteppedPeriod> plan(history::Source& source, const FrameReader& frames, Period period) {
  const size_t ports = frames.graph().size();
  const auto step_for = [&](Period part, size_t as_if_ports, int stretch) {
    return choose_step(as_if_ports, ports, stretch * part.length(),
                       {frames.interval(), source.finest_step(part)});
  };
  const Period whole = frames.period();
  if (!whole.overlaps(period)) period = whole;
  period = overlap(period, whole);
  const Milliseconds step = step_for(period, ports / 5, 1);
  const Period middle = overlap(
      whole, {storage::round_down(period.since, step), storage::round_up(period.until, step)});
  std::vector<SteppedPeriod> stretches;
  for (const Period part :
       {Period{whole.since, middle.since}, middle, Period{middle.until, whole.until}}) {
    if (part.since >= part.until) continue;
    stretches.push_back({part, part == middle ? step : std::max(step, step_for(part, ports, 2))});
  }
  return stretches;
}

struct Screened {
  std::vector<Screening> jobs;
  Milliseconds interval{};  // 0 if no traffic was recorded
  size_t ports = 0;
  std::vector<ManagerTrouble> manager_troubles;
};

Screened screen(history::Source& source, std::span<const PlacedJob> jobs, Period period) {
  Period whole = jobs.front().period;
  for (const PlacedJob& job : jobs) whole = hull(whole, job.period);
  whole = source.recorded_part(whole);
  FrameReader frames(source, whole);
  std::vector<ScreenedJob> screened;
  for (const PlacedJob& job : jobs) screened.push_back({job.period, ports_of(job, frames.graph())});
  JobScreen screen(frames.graph(), screened);
  if (frames.has_traffic()) {
    const std::vector<RouteSpan> spans = route_spans(source, frames, kMostReroutes);
    auto next = spans.begin();
    std::optional<Paths> paths;
    frames.read(plan(source, frames, period), [&](const Frame& frame) {
      const auto before = next;
      const Time middle = frame.period.since + frame.period.length() / 2;
      while (next != spans.end() && (next == spans.begin() || next->period.since <= middle)) ++next;
      if (next != before) screen.route(paths.emplace(frames.paths_at(std::prev(next)->tables)));
      screen.add(frame);
    });
  }
  using enum EventKind;
  return {screen.finish(source.reader().events(
              whole, {.kinds = {LinkDown, RateChanged, Recabled, Replaced}})),
          frames.interval(), frames.graph().size(), find_manager_troubles(source, whole)};
}

JobEffect screened_effect(const Screening& screening, const PlacedJob& job) {
  JobEffect effect{.lost_seconds = screening.lost_seconds,
                   .lost_share = screening.lost_seconds / float(seconds_in(job.period.length())),
                   .suspicion = screening.suspicion};
  switch (screening.result) {
    case Result::LinkDown:
      effect.reason = "A link of one of its hosts was down.";
      break;
    case Result::Hindered:
      effect.reason = "Links that it can use were stalled, full or faulty.";
      break;
    case Result::Unseen:
      effect.verdict = Verdict::CannotTell;
      effect.reason = "Too little of its time, or of its links, was recorded.";
      break;
    case Result::Clear:
      effect.verdict = Verdict::NotFabric;
      effect.reason = "Nothing held up its links.";
      break;
    case Result::Idle:
      effect.verdict = Verdict::NotFabric;
      effect.reason = "It hardly used the fabric.";
      break;
  }
  if (job.unknown_hosts > 0) {
    effect.reason += fmt::format(" The recording lacks {} of its hosts.", job.unknown_hosts);
  }
  return effect;
}

void examine(history::Source& source, const PlacedJob& job, JobEffect& effect) {
  try {
    JobAnalysis analysis(source, {job.id, job.allocations, job.period});
    analysis.examine();
    VerdictText text = explain_verdict(analysis);
    effect.verdict = text.verdict;
    effect.reason = std::move(text.headline);
    effect.lost_seconds = analysis.judgement().lost.likely;
    effect.lost_share = effect.lost_seconds / analysis.traffic().seen_seconds();
    effect.examined = true;
  } catch (const history::LimitError&) {
    throw;
  } catch (const Error& error) {
    effect = {Verdict::CannotTell, error.what()};
  }
}

}  // namespace

std::vector<JobEffect> find_effects(Input& input, std::span<const PlacedJob> jobs, Period period) {
  if (jobs.empty()) return {};
  history::Source& source = input.source();
  const Screened screened = screen(source, jobs, period);
  const std::optional<Period> recorded = source.recorded();
  std::vector<JobEffect> effects;
  std::vector<size_t> doubtful;
  for (size_t i = 0; i < jobs.size(); ++i) {
    const PlacedJob& job = jobs[i];
    const Screening& screening = screened.jobs[i];
    const auto cannot_tell = [&](const char* why) {
      effects.push_back({Verdict::CannotTell, why});
    };
    const auto meets_job = [&](const ManagerTrouble& trouble) {
      return trouble.period.overlaps(job.period);
    };
    const bool link_down = screening.result == Result::LinkDown;
    const Milliseconds sample = job.period.length() / kFewestSamples;
    if (job.adapters.empty()) {
      cannot_tell("The recording has none of its hosts.");
    } else if (!recorded || !recorded->overlaps(job.period) ||
               (screened.interval.count() == 0 && !link_down)) {
      cannot_tell("No traffic was recorded while it ran.");
    } else if (sample < screened.interval && !link_down) {
      cannot_tell("It ran for too few samples.");
    } else if (sample < source.finest_step(job.period) && !link_down) {
      cannot_tell("Its samples have expired, and the rollups are too coarse for it.");
    } else if (screening.result == Result::Idle &&
               std::ranges::any_of(screened.manager_troubles, meets_job)) {
      cannot_tell("It hardly used the fabric, and the subnet manager was in trouble.");
    } else {
      effects.push_back(screened_effect(screening, job));
      if (effects.back().verdict != Verdict::NotFabric) doubtful.push_back(i);
    }
  }

  std::ranges::stable_sort(doubtful, std::greater(), [&](size_t i) {
    return std::pair(!effects[i].verdict, effects[i].suspicion);
  });
  doubtful.resize(std::min(doubtful.size(), affordable_analyses(screened.ports)));
  // Each analysis has notes of its own, which would say nothing of the list.
  const Environment& environment = input.environment();
  history::Limits limits = environment.limits;
  limits.before_opening = {};  // the file is open already
  history::Source quiet(environment.database, environment.node_name_map, environment.now, limits);
  for (const size_t i : doubtful) examine(quiet, jobs[i], effects[i]);
  return effects;
}

}  // namespace perfmgr::commands
