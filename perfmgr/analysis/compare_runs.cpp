#include "perfmgr/analysis/compare_runs.h"

#include "perfmgr/history/command.h"
#include "perfmgr/history/time_text.h"

namespace perfmgr::analysis {
namespace {

// What was given for "good" or "bad".
class SideOptions {
 public:
  SideOptions(history::Context& context, const std::string& name)
      : context_(context), prefix_(name + "-") {
    if (!has("slurm")) return;
    if (has("hosts") || has_period()) {
      throw UsageError(
          "--{0}slurm gives the hosts and the times. Leave out the other --{0} options.", prefix_);
    }
    job_ = Run::of_slurm_job(context, *get("slurm"));
  }

  const std::optional<Run>& job() const { return job_; }
  bool has_period() const { return has("since") || has("until"); }
  std::optional<std::string> hosts() const { return get("hosts"); }

  // A missing end or start makes it as long as `length`.
  Period period(std::optional<Milliseconds> length) const {
    const Time now = context_.environment().now;
    const auto since = context_.time(prefix_ + "since");
    const auto until = context_.time(prefix_ + "until");
    Period period;
    if (since && until) {
      period = history::parse_period(*get("since"), *get("until"), now);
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
  bool has(const char* option) const { return context_.arguments().has(prefix_ + option); }
  std::optional<std::string> get(const char* option) const {
    return context_.arguments().get(prefix_ + option);
  }

  history::Context& context_;
  std::string prefix_;
  std::optional<Run> job_;
};

Run on_hosts(const history::Context& context, const SideOptions& side, const SideOptions& other,
             Period period) {
  const auto hosts = side.hosts() ? side.hosts() : context.arguments().get("hosts");
  if (hosts) return Run::of_hosts(*hosts, period);
  if (!other.job())
    return other.hosts() ? Run::of_hosts(*other.hosts(), period) : Run{.period = period};
  Run run{.allocations = other.job()->allocations, .period = period};
  for (Allocation& allocation : run.allocations) allocation.period = period;
  return run;
}

}  // namespace

std::vector<Option> run_pair_options() {
  std::vector<Option> options;
  for (const std::string side : {"good", "bad"}) {
    options.push_back({side + "-slurm", "JOBID", "The " + side + " run, as a Slurm job"});
    options.push_back({side + "-hosts", "LIST", "The hosts of the " + side + " run"});
    options.push_back({side + "-since", "TIME", "Its start"});
    options.push_back({side + "-until", "TIME", "Its end"});
  }
  options.push_back({"hosts", "LIST", "The hosts of both runs", "the whole fabric"});
  options.push_back(history::since_option());
  options.push_back(history::until_option());
  return options;
}

RunPair choose_runs(history::Context& context) {
  const SideOptions good(context, "good");
  const SideOptions bad(context, "bad");
  const Arguments& shared = context.arguments();
  if (good.job() && bad.job() && shared.has("hosts")) {
    throw UsageError("both runs take their hosts from Slurm. Leave out --hosts.");
  }
  if ((bad.job() || bad.has_period()) && (shared.has("since") || shared.has("until"))) {
    throw UsageError(
        "the bad run has times of its own, so --since and --until would have no effect. Leave them "
        "out, or give --good-since and --good-until.");
  }
  RunPair runs;
  runs.bad = bad.job() ? *bad.job()
                       : on_hosts(context, bad, good,
                                  bad.has_period() ? bad.period({}) : context.period());
  const Period later = runs.bad.period;
  if (good.job()) {
    runs.good = *good.job();
  } else if (good.has_period()) {
    runs.good = on_hosts(context, good, bad, good.period(later.length()));
  } else {
    const bool other_hosts =
        good.hosts() && (bad.hosts() || bad.job() || context.arguments().has("hosts"));
    const Period before{later.since - later.length(), later.since};
    runs.good = on_hosts(context, good, bad, other_hosts ? later : before);
  }
  return runs;
}

}  // namespace perfmgr::analysis
