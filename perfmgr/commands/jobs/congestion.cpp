#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/periods.h"
#include "base/units.h"
#include "perfmgr/analysis/episode_reader.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/jobs/episode_tables.h"
#include "perfmgr/commands/jobs/named_jobs.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;
using reports::count_of;

// How many of the ports had a stall that could be read, and for how long anything was recorded.
struct Visibility {
  Mean switches;
  Mean adapters;

  void add(const LinkGraph& graph, const Frame& frame) {
    std::array<float, 2> seen{};
    std::array<float, 2> up{};
    bool recorded = false;
    for (const LinkId id : graph.all()) {
      if (!graph[id].up) continue;
      ++up[graph[id].from_host];
      seen[graph[id].from_host] += known(frame[id].stall);
      recorded |= frame[id].sampled;
    }
    if (!recorded) return;
    switches.add(seen[0] / up[0], frame.seconds());
    adapters.add(seen[1] / up[1], frame.seconds());
  }
};

void note_limits(Input& input, const Visibility& seen, Period period) {
  if (seen.switches.weight() <= 0) return;
  const double recorded = seen.switches.weight() / seconds_in(period.length());
  if (recorded < 0.9) {
    input.source().note(
        fmt::format("Only {} of the period was recorded without gaps.", percent(recorded)));
  }
  if (seen.switches.value() < 0.98F) {
    input.source().note(
        fmt::format("Stalls are unknown on {} of the switch ports, so some may have been missed or "
                    "followed only part of the way. PortXmitWait was stuck, missing or not "
                    "recorded there, or the rate of the link is not known.",
                    percent(1 - seen.switches.value())));
  }
  if (seen.adapters.value() < 0.98F) {
    input.source().note(fmt::format(
        "PortXmitWait was stuck, missing or not recorded on {} of the adapters; their stalls are "
        "inferred.",
        percent(1 - seen.adapters.value())));
  }
}

reports::Cell routing_cell(const ExaminedEpisode& examined) {
  return examined.routing ? reports::Cell(to_string(*examined.routing)) : reports::Cell();
}

// How the episodes were examined. A sentence names those that it is about, unless that is all.
void note_methods(Input& input, const WorstEpisodes& episodes, Period asked) {
  std::map<std::string_view, std::vector<size_t>> notes;
  for (size_t i = 0; i < episodes.worst.size(); ++i) {
    const auto& [episode, routing] = episodes.worst[i];
    notes[routing ? routing_note(*routing)
                  : "Paths are guessed from the cabling, and a shorter period may show other "
                    "senders and victims."]
        .push_back(i + 1);
    if (routing && overlap(episode.extent, asked) != episode.extent) {
      notes["Senders and victims are those of the whole episode, which reaches outside the period."]
          .push_back(i + 1);
    }
  }
  for (const auto& [text, numbers] : notes) {
    input.source().note(numbers.size() == episodes.worst.size()
                            ? std::string(text)
                            : fmt::format("Episode{} {}: {}", numbers.size() > 1 ? "s" : "",
                                          fmt::join(numbers, ", "), text));
  }
}

std::string summary(const FrameReader& frames, const WorstEpisodes& episodes,
                    const Visibility& seen, const Wording& wording) {
  const std::string when = reports::period_text(frames.period());
  if (frames.health_mode_only()) {
    return fmt::format("The data cannot tell: {} was recorded in health mode, without stalls.",
                       when);
  }
  if (seen.switches.weight() <= 0) {
    return fmt::format("The data cannot tell: there are no unbroken samples from {}.", when);
  }
  if (episodes.count == 0 && seen.switches.value() < 0.9F) {
    return fmt::format(
        "The data cannot tell: stalls are unknown on {} of the switch ports from {}.",
        percent(1 - seen.switches.value()), when);
  }
  if (episodes.count == 0) return fmt::format("No congestion from {}.", when);
  const Episode& worst = episodes.worst.front().episode;
  if (worst.confidence == Confidence::Low) {
    return fmt::format("{} of stalls from {}, but the data cannot tell where the worst started.",
                       count_of(episodes.count, "episode"), when);
  }
  return fmt::format("{} of congestion from {}; the worst started at {}.",
                     count_of(episodes.count, "episode"), when, wording.link(worst.root));
}

reports::Report answer(Input& input) {
  const size_t limit = input.limit(5);
  FrameReader frames(input.source(), input.source().recorded_part(input.period()));
  frames.plan_for_fabric();
  EpisodeFinder finder(frames.graph(), frames.subgraph());
  Visibility seen;
  frames.read([&](const Frame& frame) {
    finder.add(frame);
    seen.add(frames.graph(), frame);
  });
  const WorstEpisodes episodes =
      examine_worst(input.source(), frames, std::move(finder).finish(), limit);

  const history::PeriodNames names(input.source(), frames.period());
  const Wording wording(frames.graph(), names.all());
  reports::Report report = report_about(frames.period());
  report.summary = summary(frames, episodes, seen, wording);
  report.add_fact(reports::for_programs("step"),
                  frames.has_traffic() ? reports::Cell(frames.step()) : reports::Cell());
  report.add_fact(reports::for_programs("episode_count"),
                  seen.switches.weight() > 0 ? reports::Cell(episodes.count) : reports::Cell());
  const size_t shown = episodes.worst.size();
  report.add_fact(reports::for_programs("routing"),
                  shown ? routing_cell(episodes.worst[0]) : reports::Cell());
  EpisodeTables tables(wording, {reports::for_programs("routing")});
  std::vector<Parties> parties;
  for (const ExaminedEpisode& examined : episodes.worst) {
    tables.add(examined.episode, {routing_cell(examined)});
    parties.push_back(Parties::of(wording, examined.episode));
  }
  if (shown == 0) tables.episodes().audience = reports::Audience::Programs;
  std::move(tables).move_into(report);
  name_jobs_in_episodes(input, parties, report);
  if (shown < episodes.count) {
    input.source().note(fmt::format(
        "These are the worst {} of {}; {}.", shown, episodes.count,
        shown < episodes.kept ? "see --limit" : "ask about a shorter period for the rest"));
  }
  if (shown > 0) {
    input.source().note(
        "Counters do not show flows: who sent and who waited for which root is inferred.");
  }
  note_methods(input, episodes, frames.period());
  note_limits(input, seen, frames.period());
  return report;
}

}  // namespace

Command congestion_command() {
  return {
      .spec = {.name = "congestion",
               .summary = "Where stalls started, and whom they hurt",
               .options = {since_option(), until_option(), limit_option("5")},
               .examples = {{"perfmgr-query congestion --since 'yesterday 14:00' --until 16:00",
                             "The worst episodes of an afternoon"}},
               .details = "The ports with the most PortXmitWait are mostly victims. This follows "
                          "their stalls downstream to the link where they started, and groups "
                          "them into episodes, ranked by the time that ports lost."},
      .answer = answer};
}

}  // namespace perfmgr::commands
