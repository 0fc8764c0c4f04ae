#include <algorithm>

#include "base/units.h"
#include "perfmgr/analysis/run_profile.h"
#include "perfmgr/analysis/verdict_text.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/jobs/cells.h"
#include "perfmgr/commands/jobs/runs.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;
using reports::Cell;
using reports::Unit;

struct Side {
  JobAnalysis result;
  RunProfile profile;
  std::optional<JobAnalysis> finer;
  std::string word;  // "good" or "bad"; of two plain periods, "earlier" or "later"

  Side(Input& input, Run run, std::string called)
      : result(input.source(), std::move(run)),
        profile(result.graph(), result.share(), result.traffic()),
        word(std::move(called)) {}

  // "good run", "earlier period"
  std::string name() const { return word + (word == "good" || word == "bad" ? " run" : " period"); }

  // Longer steps have shorter tails, so both runs take the same. They also hide brief episodes, so
  // the verdict comes from the steps that `job` would take.
  void examine(Input& input, Milliseconds step) {
    if (step > result.frames().step() && !result.run().is_whole_fabric()) {
      finer.emplace(input.source(), result.run()).examine();
    }
    result.frames().coarsen_to(step);
    result.examine([&](const Frame& frame) { profile.add(frame); });
  }

  const JobAnalysis& judged() const { return finer ? *finer : result; }
};

struct Measure {
  std::string_view key;
  std::string_view label;
  Distribution RunProfile::*values;
};

constexpr Measure kThroughputs[] = {
    {"job", "all ports, sent", &RunProfile::job_throughput},
    {"port", "each port, in and out", &RunProfile::port_throughput}};
constexpr Measure kStalls[] = {
    {"adapter_stall", "stall at adapters", &RunProfile::adapter_stall},
    {"inbound_stall", "stall towards hosts", &RunProfile::inbound_stall},
    {"fabric_stall", "stall between switches", &RunProfile::fabric_stall},
    {"fabric_utilisation", "load between switches", &RunProfile::fabric_utilisation}};

// The tail of a throughput is its low end, and that of a stall its high end.
reports::Table quantile_table(const Side& good, const Side& bad, std::span<const Measure> measures,
                              Unit unit) {
  const bool low_is_bad = unit == Unit::ByteRate;
  reports::Table table{.key = low_is_bad ? "throughput" : "stall",
                       .columns = {reports::for_programs("measure"), reports::for_people("of")},
                       .title = low_is_bad ? "Throughput (p99: 99% of the steps were faster)"
                                           : "Stall and load, as a part of the time"};
  for (const std::string statistic : {"median", "p99", "worst"}) {
    table.columns.push_back({"good_" + statistic, unit, good.word + " " + statistic});
    table.columns.push_back({"bad_" + statistic, unit, bad.word + " " + statistic});
  }
  for (const Measure& measure : measures) {
    reports::Row row{measure.key, measure.label};
    for (const double fraction : {0.5, 0.99, 1.0}) {
      for (const Side* side : {&good, &bad}) {
        const Distribution& values = side->profile.*measure.values;
        row.push_back(measured(values.quantile(low_is_bad ? 1 - fraction : fraction)));
      }
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

reports::Table link_table(const Side& good, const Side& bad, size_t limit) {
  reports::Table table{.key = "links",
                       .columns = {{"", Unit::Port},
                                   {"far", Unit::Port, "far end"},
                                   {"good_utilisation", Unit::Fraction, good.word + " load"},
                                   {"bad_utilisation", Unit::Fraction, bad.word + " load"},
                                   {"good_stall", Unit::Fraction, good.word + " stall"},
                                   {"bad_stall", Unit::Fraction, bad.word + " stall"},
                                   {"remark"}},
                       .title = "Links that differ most",
                       .when_empty = "None that was measured both times."};
  const bool same_time = good.result.run().period == bad.result.run().period;
  if (same_time) table.title += " from the good run's median link of their kind";
  const auto differences =
      (same_time ? differences_in_place : differences_in_time)(good.profile, bad.profile);
  const Wording& wording = bad.result.wording();
  for (const Difference& link : std::span(differences).first(std::min(limit, differences.size()))) {
    table.rows.push_back({wording.near(link.link), wording.far(link.link),
                          measured(link.good.utilisation.value()),
                          measured(link.bad.utilisation.value()), measured(link.good.stall.value()),
                          measured(link.bad.stall.value()), link.remark()});
  }
  return table;
}

// Whether the ports at that quantile carried so little, in and out, that a ratio would be noise.
bool is_idle(const Side& side, double fraction) {
  const LinkGraph& graph = side.result.graph();
  float capacity = 0;
  for (const LinkId id : graph.all()) {
    if (graph[id].from_adapter) capacity = std::max(capacity, graph[id].capacity);
  }
  const Distribution& values = side.profile.port_throughput;
  return values.count() == 0 || values.quantile(fraction) < 2 * kIdle * capacity;
}

std::string change(const Side& good, const Side& bad, double fraction) {
  if (is_idle(good, fraction) && is_idle(bad, fraction)) return "as idle";
  const double was = good.profile.port_throughput.quantile(fraction);
  const double is = bad.profile.port_throughput.quantile(fraction);
  if (std::abs(is - was) <= 0.02 * was) return "the same";
  if (is > 3 * was) return fmt::format("{} against {}", byte_rate(is), byte_rate(was));
  return fmt::format("{} {}", percent(std::abs(is - was) / was), is < was ? "lower" : "higher");
}

std::string summary(const Side& good, const Side& bad) {
  for (const Side* side : {&good, &bad}) {
    if (side->profile.port_throughput.count() > 0) continue;
    return fmt::format("The data cannot tell: the {} {}.", side->name(),
                       side->profile.job_throughput.count() > 0
                           ? "was idle, so it has no throughput to compare"
                           : "has no record of its traffic");
  }
  if (is_idle(good, 0.5) && is_idle(bad, 0.5)) {
    return fmt::format(
        "Most ports were idle in both. In its busiest step, the {} sent {}, and the {} {}.",
        good.name(), byte_rate(good.profile.job_throughput.quantile(1)), bad.name(),
        byte_rate(bad.profile.job_throughput.quantile(1)));
  }
  return fmt::format(
      "In the {}, a port's throughput was {} at the median and {} in the slowest 1%.", bad.name(),
      change(good, bad, 0.5), change(good, bad, 0.01));
}

void describe(Input& input, const Side& side, const std::string& name, reports::Report& report) {
  const Run& run = side.result.run();
  report.add_fact(reports::for_programs(name + "_since"), run.period.since);
  report.add_fact(reports::for_programs(name + "_until"), run.period.until);
  // A fabric is not a job: it cannot congest itself, or be cleared of slowing itself.
  if (run.is_whole_fabric()) {
    report.text.push_back(fmt::format("The {} is the whole fabric from {}.", side.name(),
                                      reports::period_text(run.period)));
    report.add_fact(reports::for_programs(name + "_verdict"), Cell());
    return;
  }
  const std::string job = run.slurm_id.empty() ? "" : "job " + run.slurm_id + ", ";
  report.text.push_back(
      fmt::format("The {} run ({}{}, {}): {}", name, job,
                  reports::count_of(side.result.traffic().ports().size(), "adapter port"),
                  reports::period_text(run.period), explain_verdict(side.judged()).headline));
  const auto word = to_string(verdict_of(side.judged().judgement().outcome));
  report.add_fact(reports::for_programs(name + "_verdict"), word);
  note_verdict_for_csv(input, fmt::format("The {} run's verdict is {}.", name, word));
}

reports::Report answer(Input& input) {
  const size_t limit = input.limit(10);
  RunPair runs = choose_runs(input);
  const bool plain = runs.good.is_whole_fabric() && runs.bad.is_whole_fabric();
  const bool in_order = runs.good.period.since <= runs.bad.period.since;
  Side good(input, std::move(runs.good), !plain ? "good" : in_order ? "earlier" : "later");
  Side bad(input, std::move(runs.bad), !plain ? "bad" : in_order ? "later" : "earlier");
  const Milliseconds step = std::max(good.result.frames().step(), bad.result.frames().step());
  good.examine(input, step);
  bad.examine(input, step);
  reports::Report report{.summary = summary(good, bad)};
  note_verdict_for_csv(input, report.summary);
  describe(input, good, "good", report);
  describe(input, bad, "bad", report);
  report.add_fact({"step", Unit::None, "compared in steps of"}, step.count() ? Cell(step) : Cell());
  report.tables.push_back(quantile_table(good, bad, kThroughputs, Unit::ByteRate));
  report.tables.push_back(quantile_table(good, bad, kStalls, Unit::Fraction));
  report.tables.push_back(link_table(good, bad, limit));
  return report;
}

}  // namespace

Command compare_command() {
  std::vector<Option> options = run_pair_options();
  options.push_back(limit_option("10"));
  return {
      .spec = {.name = "compare",
               .summary = "A good run beside a bad one, or two periods",
               .options = std::move(options),
               .examples = {{"perfmgr-query compare --good-slurm 4650 --bad-slurm 4711",
                             "Two runs of one job"},
                            {"perfmgr-query compare --hosts 'node[001-064]' --good-since "
                             "'monday 14:00' --bad-since 'tuesday 14:00' --bad-until 16:00",
                             "Two periods on the same hosts"},
                            {"perfmgr-query compare --good-hosts 'node[001-032]' --bad-hosts "
                             "'node[033-064]' --since 2h",
                             "Two sets of hosts in the same period"}},
               .details = "A run without hosts or times of its own takes --hosts, --since and "
                          "--until. A good run with a start alone is as long as the bad one; one "
                          "that is not given at all is the time just before the bad one."},
      .answer = answer,
      .local_options = {"good-slurm", "bad-slurm"}};
}

}  // namespace perfmgr::commands
