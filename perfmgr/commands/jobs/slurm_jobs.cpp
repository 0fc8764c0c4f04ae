#include "perfmgr/commands/jobs/slurm_jobs.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "naming/directory.h"
#include "naming/host_list.h"
#include "perfmgr/history/period_names.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

constexpr size_t kLongestNameInTitle = 40;

// One job's list must not keep the others from being listed.
std::vector<std::string> hosts_of(const slurm::Allocation& allocation) {
  try {
    return naming::expand_host_list(allocation.hosts);
  } catch (const UsageError&) {
    return {};
  }
}

// Finds the adapters of Slurm's nodes as a selector would, with one search for all jobs.
class NodeFinder {
 public:
  NodeFinder(history::Source& source, slurm::Client& client, std::span<const PlacedJob> jobs,
             Period period)
      : source_(source), names_(source, period) {
    for (const PlacedJob& job : jobs) {
      source.check();
      for (const slurm::Allocation& allocation : job.allocations) {
        for (std::string& name : hosts_of(allocation)) {
          if (nodes_.size() < 2 * naming::kMostHosts) nodes_.try_emplace(name, SlurmNode{name});
        }
      }
    }
    const std::vector<NodeListing> listings = source.reader().nodes(period);
    const naming::Directory directory(listings, names_.all());
    if (look_up_missing(directory) == 0) return;
    // Slurm lists a node by its NodeName, and an adapter describes itself by the name of its host.
    for (const auto& [name, host] : client.host_names()) {
      const auto node = nodes_.find(name);
      if (node != nodes_.end() && node->second.adapters.empty()) node->second.host = host;
    }
    look_up_missing(directory);
  }

  void place(PlacedJob& job) const {
    source_.check();
    std::unordered_map<const SlurmNode*, Period> held;
    for (slurm::Allocation& allocation : job.allocations) {
      std::vector<std::string> hosts = hosts_of(allocation);
      bool renamed = false;
      for (std::string& host : hosts) {
        const auto found = nodes_.find(host);
        if (found == nodes_.end()) continue;
        Period& period = held.try_emplace(&found->second, allocation.period).first->second;
        period = hull(period, allocation.period);
        renamed |= host != found->second.host;
        host = found->second.host;
      }
      if (renamed) allocation.hosts = naming::compress_host_list(std::move(hosts));
    }
    job.host_count = held.size();
    for (const auto& [node, period] : held) {
      const size_t before = job.adapters.size();
      for (const Guid adapter : node->adapters) {
        if (!moved_since(adapter, period.since)) job.adapters.push_back({adapter, period});
      }
      job.unknown_hosts += job.adapters.size() == before;
    }
    // Several of Slurm's nodes can be one host.
    std::ranges::sort(job.adapters, {}, &HeldAdapter::node);
    const auto same = [](const HeldAdapter& a, const HeldAdapter& b) { return a.node == b.node; };
    job.adapters.erase(std::unique(job.adapters.begin(), job.adapters.end(), same),
                       job.adapters.end());
  }

 private:
  struct SlurmNode {
    std::string host;
    std::vector<Guid> adapters;
  };

  // Gives the number that are still missing.
  size_t look_up_missing(const naming::Directory& directory) {
    std::vector<SlurmNode*> missing;
    std::vector<std::string> hosts;
    for (auto& [name, node] : nodes_) {
      if (!node.adapters.empty()) continue;
      missing.push_back(&node);
      hosts.push_back(node.host);
    }
    const std::vector<naming::Found> found = directory.look_up(hosts);
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i].ambiguous) continue;
      for (const naming::Selection& each : found[i].selections) {
        missing[i]->adapters.push_back(each.node);
      }
    }
    return size_t(
        std::ranges::count_if(missing, [](const auto* node) { return node->adapters.empty(); }));
  }

  // Names are those of the period's end.
  bool moved_since(Guid adapter, Time time) const {
    const auto moves = names_.moves().find(adapter);
    return moves != names_.moves().end() &&
           naming::tenure_at(moves->second, time).period.until < names_.period().until;
  }

  history::Source& source_;
  history::PeriodNames names_;
  std::unordered_map<std::string, SlurmNode> nodes_;
};

// Slurm's messages can quote users and jobs, so they are withheld along with the owners.
std::vector<slurm::JobRecord> read_records(slurm::Client& client, Period period, bool anonymous) {
  try {
    return client.records_in(period);
  } catch (const slurm::Absent& absent) {
    throw NoJobs("Slurm was not found on {}.{}", anonymous ? "the server" : "this machine",
                 anonymous ? "" : std::string(" ") + absent.what());
  } catch (const Error&) {
    if (!anonymous) throw;
    throw Error("Slurm did not list its jobs. `perfmgr-query jobs` on the server says why.");
  }
}

}  // namespace

std::string PlacedJob::hosts() const {
  if (allocations.size() == 1) return allocations[0].hosts;
  std::vector<std::string> all;
  for (const slurm::Allocation& allocation : allocations) {
    for (std::string& host : hosts_of(allocation)) all.push_back(std::move(host));
  }
  return naming::compress_host_list(std::move(all));
}

std::string PlacedJob::title() const {
  if (user.empty()) return id;
  if (name.empty()) return fmt::format("{} ({})", id, user);
  return fmt::format("{} ({}, \"{:.{}}\")", id, user, name, kLongestNameInTitle);
}

SlurmJobs list_slurm_jobs(Input& input, Period period, slurm::Client::Settings settings) {
  const Environment& environment = input.environment();
  const bool anonymous = environment.remote && !environment.serve_job_owners;
  if (const auto deadline = environment.limits.deadline) {
    const auto left = *deadline - std::chrono::steady_clock::now();
    settings.patience = std::min(settings.patience, std::chrono::ceil<Milliseconds>(left));
  }
  slurm::Client client(std::move(settings));
  const std::vector<slurm::JobRecord> records = read_records(client, period, anonymous);
  if (anonymous && client.has_private_jobs()) {
    throw NoJobs(
        "Slurm's PrivateData may keep jobs private, so they are served over HTTP only with the "
        "setting job-owners. Run perfmgr-query instead.");
  }

  SlurmJobs listed;
  std::vector<std::string_view> limits;
  if (client.used_controller()) {
    limits.emplace_back(
        "Slurm's accounting is off or did not answer, so only jobs that are running or have just "
        "ended are known.");
  }
  if (!anonymous && client.hides_jobs_from_user()) {
    limits.emplace_back(environment.remote
                            ? "Slurm's PrivateData may be hiding jobs from the server's account."
                            : "Slurm's PrivateData may be hiding other users' jobs from you.");
  }
  listed.incomplete = fmt::to_string(fmt::join(limits, " "));

  Period whole = period;
  for (slurm::Job& job : slurm::jobs_in(records, period, environment.now)) {
    if (anonymous) job.user = job.name = "";
    whole = hull(whole, job.period);
    listed.jobs.push_back({std::move(job)});
  }
  if (listed.jobs.empty()) return listed;
  const NodeFinder finder(input.source(), client, listed.jobs, whole);
  for (PlacedJob& job : listed.jobs) finder.place(job);
  return listed;
}

}  // namespace perfmgr::commands
