#include "perfmgr/commands/jobs/runs.h"

#include <unordered_set>

#include "base/text.h"
#include "naming/host_list.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/time_text.h"
#include "perfmgr/reports/cell_text.h"
#include "perfmgr/slurm/client.h"
#include "perfmgr/slurm/jobs.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;

// Slurm lists a node by its NodeName, and an adapter describes itself by the name of its host.
void use_host_names(const Names& names, slurm::Client& client, std::vector<Allocation>& parts) {
  std::unordered_set<std::string> recorded;
  for (const auto& [guid, name] : names) recorded.insert(lower_case(name.host));
  for (Allocation& part : parts) {
    std::vector<std::string> hosts = naming::expand_host_list(part.hosts);
    bool renamed = false;
    for (std::string& host : hosts) {
      if (recorded.contains(lower_case(host))) continue;
      const auto found = client.host_names().find(host);
      if (found == client.host_names().end()) continue;
      host = found->second;
      renamed = true;
    }
    if (renamed) part.hosts = naming::compress_host_list(std::move(hosts));
  }
}

std::vector<slurm::JobRecord> records_of(slurm::Client& client, const slurm::JobId& id) {
  try {
    return client.records_of(id);
  } catch (const Error& error) {
    throw Error("{} You can also give the job as --hosts with --since and --until.", error.what());
  }
}

// What was given for "good" or "bad".
class SideOptions {
 public:
  SideOptions(Input& input, const std::string& name) : input_(input), prefix_(name + "-") {
    if (!has("slurm")) return;
    if (has("hosts") || has_period()) {
      throw UsageError(
          "--{0}slurm gives the hosts and the times. Leave out the other --{0} options.", prefix_);
    }
    job_ = slurm_run(input, *get("slurm"));
  }

  const std::optional<Run>& job() const { return job_; }
  bool has_period() const { return has("since") || has("until"); }
  std::optional<std::string> hosts() const { return get("hosts"); }

  // A missing end or start makes it as long as `length`.
  Period period(std::optional<Milliseconds> length) const {
    const Time now = input_.environment().now;
    const auto since = input_.time(prefix_ + "since");
    const auto until = input_.time(prefix_ + "until");
    Period period;
    if (since && until) {
      period = parse_period(*get("since"), *get("until"), now);
    } else if (since) {
      period = {*since, length ? *since + *length : now};
    } else {
      period = {*until - length.value_or(std::chrono::hours(1)), *until};
    }
    if (period.since >= period.until) {
      throw UsageError("give a --{0}since that is before --{0}until.", prefix_);
    }
    return period;
  }

 private:
  bool has(const char* option) const { return input_.arguments().has(prefix_ + option); }
  std::optional<std::string> get(const char* option) const {
    return input_.arguments().get(prefix_ + option);
  }

  Input& input_;
  std::string prefix_;
  std::optional<Run> job_;
};

Run on_hosts(const Input& input, const SideOptions& side, const SideOptions& other, Period period) {
  const auto hosts = side.hosts() ? side.hosts() : input.arguments().get("hosts");
  if (hosts) return Run::of_hosts(*hosts, period);
  if (!other.job())
    return other.hosts() ? Run::of_hosts(*other.hosts(), period) : Run{.period = period};
  Run run{.allocations = other.job()->allocations, .period = period};
  for (Allocation& allocation : run.allocations) allocation.period = period;
  return run;
}

}  // namespace

Run slurm_run(Input& input, std::string_view id, Period wanted) {
  const auto parsed = slurm::JobId::parse(trim(id));
  slurm::Client client({std::chrono::seconds(30), parsed.cluster});
  slurm::ChosenRun job =
      slurm::choose_run(records_of(client, parsed), parsed, wanted, input.environment().now);
  Period whole = job.allocations.front().period;
  for (const Allocation& allocation : job.allocations) whole = hull(whole, allocation.period);
  if (overlap(whole, wanted).length().count() <= 0) {
    throw UsageError("job {} ran from {}, which is outside --since and --until.", parsed.text(),
                     reports::period_text(whole));
  }
  for (std::string& note : job.notes) input.source().note(std::move(note));
  use_host_names(history::PeriodNames(input.source(), whole).all(), client, job.allocations);
  return {parsed.text(), std::move(job.allocations), overlap(whole, wanted)};
}

std::vector<Option> run_pair_options() {
  std::vector<Option> options;
  for (const std::string side : {"good", "bad"}) {
    options.push_back({side + "-slurm", "JOBID", "The " + side + " run, as a Slurm job"});
    options.push_back({side + "-hosts", "LIST", "The hosts of the " + side + " run"});
    options.push_back({side + "-since", "TIME", "Its start"});
    options.push_back({side + "-until", "TIME", "Its end"});
  }
  options.push_back({"hosts", "LIST", "The hosts of both runs", "the whole fabric"});
  options.push_back(since_option());
  options.push_back(until_option());
  return options;
}

RunPair choose_runs(Input& input) {
  const SideOptions good(input, "good");
  const SideOptions bad(input, "bad");
  const Arguments& shared = input.arguments();
  if (good.job() && bad.job() && shared.has("hosts")) {
    throw UsageError("both runs take their hosts from Slurm. Leave out --hosts.");
  }
  if ((bad.job() || bad.has_period()) && (shared.has("since") || shared.has("until"))) {
    throw UsageError(
        "the bad run has times of its own, so --since and --until would have no effect. Leave them "
        "out, or give --good-since and --good-until.");
  }
  RunPair runs;
  runs.bad = bad.job()
                 ? *bad.job()
                 : on_hosts(input, bad, good, bad.has_period() ? bad.period({}) : input.period());
  const Period later = runs.bad.period;
  if (good.job()) {
    runs.good = *good.job();
  } else if (good.has_period()) {
    runs.good = on_hosts(input, good, bad, good.period(later.length()));
  } else {
    const bool other_hosts =
        good.hosts() && (bad.hosts() || bad.job() || input.arguments().has("hosts"));
    const Period before{later.since - later.length(), later.since};
    runs.good = on_hosts(input, good, bad, other_hosts ? later : before);
  }
  return runs;
}

}  // namespace perfmgr::commands
