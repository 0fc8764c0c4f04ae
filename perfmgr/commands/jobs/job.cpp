#include "perfmgr/analysis/verdict_text.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/jobs/job_facts.h"
#include "perfmgr/commands/jobs/job_tables.h"
#include "perfmgr/commands/jobs/named_jobs.h"
#include "perfmgr/commands/jobs/runs.h"
#include "perfmgr/slurm/records.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;

Run chosen_run(Input& input) {
  const Arguments& arguments = input.arguments();
  if (arguments.has("hosts") == arguments.has("slurm")) {
    throw UsageError(
        "give the job either as --hosts 'node[001-064]' with its --since and --until, "
        "or as --slurm JOBID.");
  }
  if (const auto hosts = arguments.get("hosts")) {
    // Without a start of its own, the job is not taken to be older than the recording.
    const Period period = input.period();
    return Run::of_hosts(*hosts,
                         arguments.has("since") ? period : input.source().recorded_part(period));
  }
  const Period always = Period::everything();
  const Period wanted = arguments.has("since") && arguments.has("until")
                            ? input.period()
                            : Period{input.time("since").value_or(always.since),
                                     input.time("until").value_or(always.until)};
  return slurm_run(input, *arguments.get("slurm"), wanted);
}

void add_dead_rails(const JobAnalysis& result, reports::Report& report) {
  const auto named = [&](PortKey port) {
    return reports::NamedPort{port, name_of(result.names(), port.node)};
  };
  std::vector<reports::Row> rows;
  for (const DeadRail& rail : result.dead_rails()) {
    rows.push_back({named(rail.port), named(rail.far_end), rail.went_down, rail.came_back});
  }
  if (rows.empty()) return;
  using reports::Unit;
  report.add_fact(
      reports::for_programs("dead_rails"),
      reports::nested({{"", Unit::Port}, {"far", Unit::Port}, {"went_down"}, {"came_back"}},
                      std::move(rows)));
}

void name_other_jobs(Input& input, const JobAnalysis& result, reports::Report& report) {
  const Culprits culprits = result.culprits();
  if (culprits.adapters.empty()) return;
  const Episode& episode = result.judgement().impacts.front().episode;
  Parties parties{.period = culprits.period};
  for (const Culprits::Adapter& adapter : culprits.adapters) {
    const Party party = Party::at(result.wording(), adapter.link, adapter.bytes);
    if (adapter.link != result.graph()[episode.root].reverse) {
      parties.behind.push_back(party);
    } else if (episode.kind == RootKind::SlowDrain) {
      parties.slow_host = party;
    }
  }
  const std::string& id = result.run().slurm_id;
  name_jobs_behind(input, parties, id.empty() ? "" : slurm::JobId::parse(id).cluster, report);
}

reports::Report answer(Input& input) {
  const size_t limit = input.limit(5);
  JobAnalysis result(input.source(), chosen_run(input));
  result.examine();

  VerdictText verdict = explain_verdict(result);
  const auto word = to_string(verdict.verdict);
  reports::Report report{.summary = std::move(verdict.headline),
                         .text = std::move(verdict.paragraphs)};
  report.add_fact(reports::for_programs("verdict"), word);
  note_verdict_for_csv(input, fmt::format("The verdict is {}. {}", word, report.summary));
  if (!result.run().slurm_id.empty()) report.add_fact({"slurm_job"}, result.run().slurm_id);
  add_facts(input.source(), result, report);
  add_dead_rails(result, report);
  add_impacts(result, limit, report);
  add_peers(result, limit, report);
  add_errors(input.source(), result, limit, report);
  add_events(result, limit, report);
  name_other_jobs(input, result, report);
  if (!result.judgement().impacts.empty()) {
    input.source().note(
        "Counters do not show flows: whose traffic crossed which link is inferred.");
  }
  if (result.traffic().seen_seconds() > 0) {
    input.source().note(std::string(routing_note(result.routing())));
  }
  return report;
}

}  // namespace

Command job_command() {
  return {
      .spec =
          {.name = "job",
           .summary = "Whether the fabric slowed a job, and where",
           .options =
               {{"hosts", "LIST", "The job's hosts: 'node[001-064]'"},
                {"slurm", "JOBID",
                 "Take hosts and times from sacct: 4711, 4711.0, 4711_3, 4711+1 or CLUSTER:4711"},
                since_option(),
                until_option(),
                limit_option("5")},
           .examples = {{"perfmgr-query job --slurm 4711", "Why was job 4711 slow?"},
                        {"perfmgr-query job --hosts 'node[001-064]' --since 'tuesday 14:00' "
                         "--until 16:30",
                         "The same without Slurm"}},
           .details = "The verdict is one of: a link was the cause; the job congested itself; "
                      "one of its hosts took data too slowly; the fabric was not the cause; "
                      "the data cannot tell. A link is blamed only if the job's traffic waited "
                      "long enough to explain its loss, never merely for "
                      "being one that the job could use. The time lost is an estimate."},
      .answer = answer,
      .local_options = {"slurm"}};
}

}  // namespace perfmgr::commands
