#include "perfmgr/analysis/run.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "naming/host_list.h"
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

std::string host_list(const Run& run) {
  if (run.allocations.size() == 1) return run.allocations.front().hosts;
  std::string hosts;
  for (const auto& [host, period] : host_periods(run)) hosts += (hosts.empty() ? "" : ",") + host;
  return hosts;
}

bool is_adapter_on_switch(const Link& link) { return link.from_adapter && !link.to_host; }

}  // namespace

Run Run::of_hosts(std::string hosts, Period period) {
  return {.allocations = {{.hosts = std::move(hosts), .period = period}}, .period = period};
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

history::Selected select_hosts(history::Source& source, const Run& run) {
  if (run.is_whole_fabric()) return {.names = history::PeriodNames(source, run.period)};
  const std::string hosts = host_list(run);
  history::Selected matches = history::match(source, hosts, run.period);
  if (matches.ports.empty() && !run.slurm_id.empty()) {
    throw Error(
        "job {} ran on {:.100}, and the recording has none of these hosts. Check that it is of "
        "the same fabric, and that `ports` shows the adapters under their hosts' names.",
        run.slurm_id, printable(naming::compress_host_list(std::move(matches.missed))));
  }
  // With nothing found, this says why and suggests a name.
  if (matches.ports.empty()) return history::select(source, {&hosts, 1}, run.period);
  if (const size_t missed = matches.missed.size(); missed > 0) {
    matches.missed.resize(std::min(missed, kMostMissedShown));
    source.note(fmt::format("The recording lacks {}, left out: {}{}.",
                            reports::count_of(missed, "host"),
                            naming::compress_host_list(std::move(matches.missed)),
                            missed > kMostMissedShown ? " and others" : ""));
  }
  return matches;
}

std::vector<JobPort> find_ports(const Run& run, const history::Selected& hosts,
                                const LinkGraph& graph) {
  std::vector<JobPort> ports;
  if (run.is_whole_fabric()) {
    for (const LinkId id : graph.all()) {
      if (is_adapter_on_switch(graph[id])) ports.push_back({id, run.period});
    }
    return ports;
  }
  const auto periods =
      run.allocations.size() > 1 ? host_periods(run) : std::map<std::string, Period>();
  for (const naming::Selection& selection : hosts.ports) {
    const NodeName* name = hosts.names.find(selection.node);
    const auto own = name ? periods.find(lower_case(name->host)) : periods.end();
    const Period held = overlap(own == periods.end() ? run.period : own->second,
                                hosts.names.tenure(selection.node).hull());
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
        printable(host_list(run).substr(0, 100)));
  }
  return ports;
}

}  // namespace perfmgr::analysis
