#include <algorithm>
#include <numeric>

#include "perfmgr/commands/command.h"
#include "perfmgr/commands/jobs/cable_use.h"
#include "perfmgr/commands/jobs/cells.h"
#include "perfmgr/commands/jobs/job_effects.h"
#include "perfmgr/commands/tables/listing.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;
using namespace std::chrono_literals;
using reports::Cell;
using reports::count_of;
using reports::for_people;
using reports::for_programs;
using reports::Tone;
using reports::Unit;

constexpr Milliseconds kPatience = 30s;
constexpr size_t kShown = 20;

struct EffectKind {
  std::optional<Verdict> verdict;
  Tone tone;
  const char* in_summary;
};

// The worst first.
constexpr EffectKind kKinds[] = {
    {Verdict::Fabric, Tone::Bad, "slowed by the fabric"},
    {Verdict::SlowHost, Tone::Warning, "slowed by a host of their own"},
    {Verdict::SelfCongestion, Tone::Plain, "congested by their own traffic"},
    {std::nullopt, Tone::Warning, "possibly slowed"},
    {Verdict::CannotTell, Tone::Plain, "that the data cannot tell of"},
    {Verdict::NotFabric, Tone::Faint, "not slowed"}};

const EffectKind* kind_of(const JobEffect& effect) {
  return std::ranges::find(kKinds, effect.verdict, &EffectKind::verdict);
}

// The least is the worst. A loss that is likely, but not proven, comes next to those that are.
auto rank(const PlacedJob& job, const JobEffect& effect) {
  const float lost = or_zero(effect.lost_share);
  const bool open = effect.verdict.value_or(Verdict::CannotTell) == Verdict::CannotTell;
  const auto place = open && lost >= kLeastLoss ? 1 : 2 * (kind_of(effect) - kKinds);
  return std::tuple(place, -lost, -effect.suspicion, -std::ssize(job.adapters));
}

Period chosen_period(Input& input) {
  const Arguments& arguments = input.arguments();
  if (!arguments.has("running")) return input.period();
  if (arguments.has("since") || arguments.has("until")) {
    throw UsageError("--running is about now. Leave out --since and --until.");
  }
  // Long enough to tell from the traffic how it is routed.
  return {input.environment().now - 15min, input.environment().now};
}

// Keeps the jobs that used the cables of --link, and gives their shares.
CableUse keep_users(Input& input, std::vector<PlacedJob>& jobs, Period period) {
  const bool now = input.arguments().has("running");
  CableUse use = find_cable_use(input.source(), *input.arguments().get("link"), jobs, period, now);
  std::vector<PlacedJob> users;
  size_t unplaced = 0;
  for (size_t i = 0; i < jobs.size(); ++i) {
    unplaced += jobs[i].unknown_hosts > 0 || jobs[i].host_count == 0;
    if (use.shares[i]) users.push_back(std::move(jobs[i]));
  }
  jobs = std::move(users);
  std::erase(use.shares, std::nullopt);
  for (const RoutingMode mode : use.modes) input.source().note(std::string(routing_note(mode)));
  input.source().note(
      "Only a job's own cables, and the paths among its hosts, are counted: not its traffic with "
      "file servers or other hosts.");
  if (unplaced > 0) {
    input.source().note(fmt::format("The recording lacks hosts of {}, whose paths are not known.",
                                    count_of(unplaced, "job")));
  }
  return use;
}

std::string summary(const SlurmJobs& listed, std::span<const JobEffect> effects,
                    const std::optional<CableUse>& use, std::optional<Period> period) {
  const size_t count = listed.jobs.size();
  const bool guessed = use && use->modes.size() > use->modes.count(RoutingMode::Static);
  const char* verb = period                 ? (guessed && count > 0 ? "may have run" : "ran")
                     : guessed && count > 0 ? "may be running"
                     : count > 1            ? "are running"
                                            : "is running";
  std::string text = fmt::format("{}{} {}{}{}", count == 0 ? "No job" : count_of(count, "job"),
                                 listed.incomplete.empty() ? "" : " that Slurm shows", verb,
                                 use ? " over " + use->cables : "",
                                 period ? " from " + reports::period_text(*period) : "");
  const char* separator = ": ";
  for (const EffectKind& kind : kKinds) {
    const auto some = std::ranges::count(effects, kind.verdict, &JobEffect::verdict);
    if (some > 0)
      text += fmt::format("{}{} {}", std::exchange(separator, ", "), some, kind.in_summary);
  }
  return text + ".";
}

reports::Table empty_table(bool with_share) {
  reports::Table table{.key = "jobs",
                       .columns = {{"job"},
                                   {"user"},
                                   {"job_name", Unit::None, "name"},
                                   {"state"},
                                   for_programs("hosts"),
                                   {"host_count", Unit::None, "hosts"},
                                   {"since", Unit::None, "start"},
                                   for_programs("until"),
                                   for_people("ran", Unit::Seconds),
                                   for_programs("running"),
                                   {"effect"},
                                   for_programs("lost_seconds", Unit::Seconds),
                                   {"lost", Unit::Fraction, "time lost"},
                                   for_programs("examined"),
                                   for_programs("reason")}};
  if (with_share) table.columns.push_back({"pair_share", Unit::Fraction, "of its pairs"});
  return table;
}

reports::Row row_of(const PlacedJob& job, const JobEffect& effect) {
  const Cell word = effect.verdict ? to_string(*effect.verdict) : "possible";
  return {job.id,
          text_cell(job.user),
          text_cell(job.name),
          job.state,
          job.hosts(),
          job.host_count > 0 ? Cell(job.host_count) : Cell(),
          job.period.since,
          job.period.until,
          seconds_in(job.period.length()),
          job.running,
          word.with(kind_of(effect)->tone),
          estimated(std::round(effect.lost_seconds)),
          estimated(effect.lost_share),
          effect.examined,
          effect.reason};
}

// The reasons are too long for the table that people see.
void explain_to_people(std::span<const PlacedJob> jobs, std::span<const JobEffect> effects,
                       std::span<const size_t> shown, reports::Report& report) {
  constexpr size_t kMostExplained = 3;
  for (const size_t i : shown) {
    if (effects[i].verdict != Verdict::Fabric || report.text.size() == kMostExplained) break;
    report.text.push_back(fmt::format("Job {}: {}", jobs[i].id, effects[i].reason));
  }
}

reports::Report answer(Input& input) {
  const size_t limit = input.limit(kShown);
  const bool running = input.arguments().has("running");
  const Period period = chosen_period(input);
  input.source().status();  // a wrong path should fail before Slurm is troubled
  SlurmJobs listed = list_slurm_jobs(input, period, {.patience = kPatience});
  std::vector<PlacedJob>& jobs = listed.jobs;
  if (running) std::erase_if(jobs, [](const PlacedJob& job) { return !job.running; });
  std::optional<CableUse> use;
  if (input.arguments().has("link")) use = keep_users(input, jobs, period);
  const std::vector<JobEffect> effects = find_effects(input, jobs, period);

  std::vector<size_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return rank(jobs[i], effects[i]); });
  order.resize(std::min(order.size(), limit));

  reports::Report report = report_about(period);
  report.summary = summary(listed, effects, use, running ? std::nullopt : std::optional(period));
  note_verdict_for_csv(input, report.summary);
  explain_to_people(jobs, effects, order, report);
  report.add_fact(for_programs("job_count"), jobs.size());
  report.add_fact(for_programs("complete"), listed.incomplete.empty());
  reports::Table table = empty_table(use.has_value());
  for (const size_t i : order) {
    table.rows.push_back(row_of(jobs[i], effects[i]));
    if (use) table.rows.back().emplace_back(double(*use->shares[i]));
  }
  if (jobs.empty()) table.audience = reports::Audience::Programs;
  report.tables.push_back(std::move(table));

  if (!listed.incomplete.empty()) input.source().note(listed.incomplete);
  if (order.size() < jobs.size()) {
    input.source().note(
        fmt::format("These are the worst {} of {}; see --limit.", order.size(), jobs.size()));
  }
  if (std::ranges::any_of(effects, [](const JobEffect& effect) { return !effect.verdict; })) {
    input.source().note(
        "A job is `possible` if its links were stalled, full, faulty or down, and it was not among "
        "the few that were examined in full. `job` gives the verdict on any one.");
  }
  return report;
}

}  // namespace

Command jobs_command() {
  return {
      .spec = {.name = "jobs",
               .summary = "Slurm's jobs in a period, and what the fabric did to each",
               .options = {{"link", "SELECTOR",
                            "Only the jobs that ran over this port's cable, such as leaf07:12"},
                           {.name = "running", .help = "Only the jobs that are running now"},
                           since_option(),
                           until_option(),
                           limit_option(std::to_string(kShown))},
               .examples = {{"perfmgr-query jobs --since 1d", "Which jobs did the fabric slow?"},
                            {"perfmgr-query jobs --link leaf07:12 --running",
                             "Whom would pulling this cable disturb?"}},
               .details = "The effect is about the whole job, in the words of `job`'s verdict, or "
                          "`possible` for a job that only `job` can decide. The worst come first."},
      .answer = answer};
}

}  // namespace perfmgr::commands
