#include "perfmgr/analysis/run.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/text.h"
#include "naming/host_list.h"
#include "perfmgr/history/scope.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::analysis {
namespace {

constexpr size_t kMostMissedShown = 20;

// From when the first of a job's parts got each host to when the last gave it up.
std::map<std::string, Period> host_periods(const Run& run) {
  std::map<std::string, Period> periods;
  for (const Allocation& allocation : run.allocations) {
    for (const std::string& host : naming::expand_host_list(allocation.hosts)) {
      Period& period = periods.try_emplace(lower_case(host), allocation.period).first->second;
      period = hull(period, allocation.period);
    }
  }
  return periods;
}

std::vector<naming::Selection> select_hosts(history::Context& context, const Run& run,
                                            const std::string& hosts) {
  naming::Matches matches = context.match(hosts, run.period);
  if (matches.found.empty() && !run.slurm_id.empty()) {
    throw Error(
        "job {} ran on {:.100}, and the recording has none of these hosts. Check that it is of "
        "the same fabric, and that `ports` shows the adapters under their hosts' names.",
        run.slurm_id, printable(naming::compress_host_list(std::move(matches.missed))));
  }
  // With nothing found, this says why and suggests a name.
  if (matches.found.empty()) return context.select({&hosts, 1}, run.period);
  if (const size_t missed = matches.missed.size(); missed > 0) {
    matches.missed.resize(std::min(missed, kMostMissedShown));
    context.note(fmt::format("The recording lacks {}, left out: {}{}.",
                             reports::count_of(missed, "host"),
                             naming::compress_host_list(std::move(matches.missed)),
                             missed > kMostMissedShown ? " and others" : ""));
  }
  return std::move(matches.found);
}

// Slurm lists a node by its NodeName, and an adapter describes itself by the name of its host.
void use_host_names(history::Context& context, const JobId& id, std::vector<Allocation>& parts) {
  std::unordered_set<std::string> recorded;
  for (const auto& [guid, name] : context.names()) recorded.insert(lower_case(name.host));
  std::optional<std::map<std::string, std::string>> host_names;
  for (Allocation& part : parts) {
    std::vector<std::string> hosts = naming::expand_host_list(part.hosts);
    for (std::string& host : hosts) {
      if (recorded.contains(lower_case(host))) continue;
      if (!host_names) host_names = ask_host_names(id.cluster);
      if (const auto found = host_names->find(host); found != host_names->end()) {
        host = found->second;
      }
    }
    if (host_names) part.hosts = naming::compress_host_list(std::move(hosts));
  }
}

bool is_adapter_on_switch(const Link& link) { return link.from_host && !link.to_host; }

}  // namespace

Run Run::of_hosts(std::string hosts, Period period) {
  return {.allocations = {{.hosts = std::move(hosts), .period = period}}, .period = period};
}

Run Run::of_slurm_job(history::Context& context, std::string_view id, Period wanted) {
  const JobId parsed = JobId::parse(trim(id));
  SlurmJob job = choose_run(ask_sacct(parsed.cluster, parsed.job, !parsed.step.empty()), parsed,
                            wanted, context.environment().now);
  Period whole = job.allocations.front().period;
  for (const Allocation& allocation : job.allocations) whole = hull(whole, allocation.period);
  if (overlap(whole, wanted).length().count() <= 0) {
    throw UsageError("job {} ran from {}, which is outside --since and --until.", parsed.text(),
                     reports::period_text(whole));
  }
  for (std::string& note : job.notes) context.note(std::move(note));
  context.date_names(whole);
  use_host_names(context, parsed, job.allocations);
  return {parsed.text(), std::move(job.allocations), overlap(whole, wanted)};
}

Milliseconds Run::time_running(Period within) const {
  if (is_whole_fabric()) return within.length();
  std::vector<Period> periods;
  for (const Allocation& allocation : allocations) periods.push_back(allocation.period);
  std::ranges::sort(periods, {}, &Period::since);
  Milliseconds total{};
  for (const Period each : periods) {
    const Period part = overlap(each, within);
    if (part.since >= part.until) continue;
    total += part.length();
    within.since = part.until;
  }
  return total;
}

std::vector<JobPort> find_ports(history::Context& context, const Run& run, const LinkGraph& graph) {
  std::vector<JobPort> ports;
  if (run.is_whole_fabric()) {
    context.date_names(run.period);
    for (const LinkId id : graph.all()) {
      if (is_adapter_on_switch(graph[id])) ports.push_back({id, run.period});
    }
    return ports;
  }
  std::map<std::string, Period> periods;
  std::string hosts = run.allocations.front().hosts;
  if (run.allocations.size() > 1) {
    periods = host_periods(run);
    hosts.clear();
    for (const auto& [host, period] : periods) hosts += (hosts.empty() ? "" : ",") + host;
  }
  for (const naming::Selection& selection : select_hosts(context, run, hosts)) {
    const NodeName* name = context.name(selection.node);
    const auto own = name ? periods.find(lower_case(name->host)) : periods.end();
    const Period held = overlap(own == periods.end() ? run.period : own->second,
                                context.tenure(selection.node).hull());
    for (const LinkId id : graph.leaving(selection.node)) {
      if (!is_adapter_on_switch(graph[id]) || !selection.covers(graph[id].port)) continue;
      ports.push_back({id, held});
    }
  }
  std::ranges::sort(ports, {}, &JobPort::link);
  const auto same = [](const JobPort& a, const JobPort& b) { return a.link == b.link; };
  ports.erase(std::unique(ports.begin(), ports.end(), same), ports.end());
  if (ports.empty()) {
    throw UsageError(
        "'{}' names no adapter that was cabled to a switch then. Give hosts, as "
        "'node[001-064]'.",
        printable(hosts.substr(0, 100)));
  }
  return ports;
}

}  // namespace perfmgr::analysis
