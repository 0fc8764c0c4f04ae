#include "perfmgr/analysis/run.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "naming/host_list.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"

namespace perfmgr::analysis {
namespace {

constexpr size_t kMostMissedShown = 20;

Period hull(Period a, Period b) { return {std::min(a.since, b.since), std::max(a.until, b.until)}; }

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

std::vector<naming::Selection> select_hosts(commands::Context& context, const std::string& hosts,
                                            Period period) {
  const auto nodes = context.reader().nodes(period);
  naming::Matches matches = naming::match(hosts, nodes, context.names());
  // With nothing found, this says why and suggests a name.
  if (matches.found.empty()) return naming::select(hosts, nodes, context.names());
  if (const size_t missed = matches.missed.size(); missed > 0) {
    matches.missed.resize(std::min(missed, kMostMissedShown));
    context.note(fmt::format("The recording lacks {}, left out: {}{}.",
                             reports::count_of(missed, "host"),
                             naming::compress_host_list(std::move(matches.missed)),
                             missed > kMostMissedShown ? " and others" : ""));
  }
  return std::move(matches.found);
}

bool is_adapter_on_switch(const Link& link) { return link.from_host && !link.to_host; }

}  // namespace

Run Run::of_hosts(std::string hosts, Period period) {
  return {.allocations = {{.hosts = std::move(hosts), .period = period}}, .period = period};
}

Run Run::of_slurm_job(commands::Context& context, const std::string& id) {
  Run run{.slurm_id = id, .allocations = ask_slurm(id, context.environment().now)};
  run.period = run.allocations.front().period;
  for (const Allocation& allocation : run.allocations) {
    run.period = hull(run.period, allocation.period);
  }
  if (std::ranges::any_of(run.allocations, &Allocation::running)) {
    context.note(fmt::format("Job {} is still running; this is its time so far.", id));
  }
  if (run.allocations.size() > 1) {
    context.note(fmt::format(
        "Job {} has {} parts that have started. They are taken together, each host from its first "
        "part to its last; ask about {} for one alone.",
        id, run.allocations.size(), run.allocations.front().id));
  }
  return run;
}

std::vector<JobPort> find_ports(commands::Context& context, const Run& run,
                                const LinkGraph& graph) {
  std::vector<JobPort> ports;
  if (run.allocations.empty()) {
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
  for (const naming::Selection& selection : select_hosts(context, hosts, run.period)) {
    const auto name = context.names().find(selection.node);
    const auto own =
        name == context.names().end() ? periods.end() : periods.find(lower_case(name->second.host));
    for (const LinkId id : graph.leaving(selection.node)) {
      if (!is_adapter_on_switch(graph[id]) || !selection.covers(graph[id].port)) continue;
      ports.push_back({id, own == periods.end() ? run.period : own->second});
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
