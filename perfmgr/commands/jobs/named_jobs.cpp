#include "perfmgr/commands/jobs/named_jobs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "naming/host_list.h"
#include "perfmgr/commands/jobs/slurm_jobs.h"
#include "perfmgr/commands/tables/listing.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;

// The report is worth having without the names.
constexpr Milliseconds kPatience = std::chrono::seconds(2);
constexpr size_t kMostInSentence = 5;
// Who sent is inferred, so what weighs less than this part of the heaviest job is not accused.
constexpr float kLeastWeight = 0.25F;

// The jobs before and after an episode on the same hosts may overlap its edges.
bool took_part(Period held, Period episode) {
  const Milliseconds both = overlap(held, episode).length();
  return both.count() > 0 && (4 * both >= episode.length() || 2 * both >= held.length());
}

struct JobPart {
  const PlacedJob* job = nullptr;
  float weight = 0;
  std::set<std::string> hosts;
  bool shared = false;  // another job was on one of these hosts at the same time
};

// The jobs on some adapters, the heaviest first.
struct Group {
  std::vector<JobPart> parts;
  std::vector<std::string> jobless_hosts;
};

Group jobs_on(std::span<const PlacedJob> jobs, std::span<const Party> parties, Period period) {
  struct Tenant {
    const PlacedJob* job;
    Period held;
  };
  std::unordered_map<Guid, std::vector<Tenant>> tenants;
  for (const Party& party : parties) tenants[party.node];
  for (const PlacedJob& job : jobs) {
    if (!job.period.overlaps(period)) continue;
    for (const HeldAdapter& adapter : job.adapters) {
      const auto found = tenants.find(adapter.node);
      if (found == tenants.end() || !took_part(adapter.held, period)) continue;
      found->second.push_back({&job, overlap(adapter.held, period)});
    }
  }
  Group group;
  std::map<const PlacedJob*, JobPart> parts;
  for (const Party& party : parties) {
    const std::vector<Tenant>& own = tenants[party.node];
    if (own.empty()) group.jobless_hosts.push_back(party.host);
    for (const Tenant& tenant : own) {
      JobPart& part = parts[tenant.job];
      part.job = tenant.job;
      part.weight += party.weight * float(seconds_in(tenant.held.length()));
      part.hosts.insert(party.host);
      part.shared = part.shared || std::ranges::any_of(own, [&](const Tenant& other) {
                      return other.job != tenant.job && other.held.overlaps(tenant.held);
                    });
    }
  }
  for (auto& [job, part] : parts) group.parts.push_back(std::move(part));
  std::ranges::stable_sort(group.parts, std::greater(), &JobPart::weight);
  return group;
}

Group jobs_behind(std::span<const PlacedJob> jobs, const Parties& parties) {
  if (parties.slow_host) {
    Group own = jobs_on(jobs, {&*parties.slow_host, 1}, parties.period);
    if (!own.parts.empty() || parties.behind.empty()) return own;
  }
  Group group = jobs_on(jobs, parties.behind, parties.period);
  // Hosts without a job count as one, so that a bystander is not named in place of a hidden job.
  const std::set<std::string> jobless(group.jobless_hosts.begin(), group.jobless_hosts.end());
  float jobless_weight = 0;
  for (const Party& party : parties.behind) {
    if (!jobless.contains(party.host)) continue;
    jobless_weight += party.weight * float(seconds_in(parties.period.length()));
  }
  const float least =
      kLeastWeight * std::max(jobless_weight, group.parts.empty() ? 0 : group.parts[0].weight);
  std::erase_if(group.parts, [&](const JobPart& part) { return part.weight < least; });
  if (jobless_weight < least) group.jobless_hosts.clear();
  return group;
}

Group jobs_hurt(std::span<const PlacedJob> jobs, const Parties& parties, const Group& behind) {
  Group group = jobs_on(jobs, parties.hurt, parties.period);
  std::erase_if(group.parts, [&](const JobPart& part) {
    return std::ranges::count(behind.parts, part.job, &JobPart::job) > 0;
  });
  return group;
}

std::string short_list(std::vector<std::string> hosts) {
  constexpr size_t kLongest = 120;
  const std::string list = naming::compress_host_list(std::move(hosts));
  return list.size() > kLongest ? fmt::format("{:.{}}...", list, kLongest) : list;
}

// "4712 (alice, "train") on node[01-04]; no job that Slurm lists on node09"
std::string describe(const Group& group, const SlurmJobs& listed) {
  std::vector<std::string> items;
  for (const JobPart& part : group.parts) {
    if (items.size() == kMostInSentence) {
      items.push_back(reports::count_of(group.parts.size() - kMostInSentence, "more job"));
      break;
    }
    items.push_back(fmt::format("{} on {}{}", part.job->title(),
                                short_list({part.hosts.begin(), part.hosts.end()}),
                                part.shared ? ", shared with other jobs" : ""));
  }
  if (!group.jobless_hosts.empty()) {
    items.push_back(fmt::format(
        "{} on {}", listed.incomplete.empty() ? "no job that Slurm lists" : "perhaps unlisted jobs",
        short_list(group.jobless_hosts)));
  }
  return fmt::to_string(fmt::join(items, "; "));
}

reports::Table jobs_table() {
  return {.key = "jobs",
          .columns = {{"episode"},
                      {"role"},
                      {"job"},
                      {"user"},
                      {"job_name"},
                      {"hosts"},
                      {"since"},
                      {"until"},
                      {"involved_hosts"},
                      {"shared_hosts"}},
          .audience = reports::Audience::Programs};
}

void add_rows(reports::Table& table, size_t episode, const char* role, const Group& group) {
  for (const JobPart& part : group.parts) {
    const PlacedJob& job = *part.job;
    table.rows.push_back({episode, role, job.id, text_cell(job.user), text_cell(job.name),
                          job.hosts(), job.period.since, job.period.until,
                          naming::compress_host_list({part.hosts.begin(), part.hosts.end()}),
                          part.shared});
  }
}

std::optional<SlurmJobs> try_to_list(Input& input, Period period, const std::string& cluster = {}) {
  try {
    return list_slurm_jobs(input, period, {kPatience, cluster, input.environment().remote});
  } catch (const NoJobs&) {
    return {};
  } catch (const history::LimitError&) {
    throw;
  } catch (const Error& error) {
    input.source().note(fmt::format("The jobs on these hosts are not named: {}", error.what()));
    return {};
  }
}

void note_limits(Input& input, const SlurmJobs& listed, const Group& group) {
  const bool shared = std::ranges::any_of(group.parts, &JobPart::shared);
  if (shared) input.source().note("Counters cannot tell apart the jobs that share a host.");
  // Even a host with a job that is listed may have had another.
  if (!listed.incomplete.empty()) input.source().note(listed.incomplete);
}

}  // namespace

Party Party::at(const Wording& wording, LinkId from_adapter, float weight) {
  return {wording.graph()[from_adapter].port.node, wording.host(from_adapter), or_zero(weight)};
}

Parties Parties::of(const Wording& wording, const Episode& episode) {
  Parties parties{.period = episode.period};
  const Link& root = wording.graph()[episode.root];
  // Nobody is to blame for sending over a bad link, nor for a root that is only a guess.
  const bool loaded = episode.kind != RootKind::Degraded && episode.kind != RootKind::Unexplained &&
                      episode.confidence != Confidence::Low;
  std::set<LinkId> hurt;
  for (const Victim& victim : episode.slowed.worst) {
    hurt.insert(victim.link);
    parties.hurt.push_back(Party::at(wording, victim.link, victim.stalled_seconds));
  }
  for (const Victim& sender : episode.senders.worst) {
    if (loaded) {
      parties.behind.push_back(Party::at(wording, sender.link, sender.bytes_during));
    } else if (!hurt.contains(sender.link)) {
      parties.hurt.push_back(Party::at(wording, sender.link, sender.stalled_seconds));
    }
  }
  if (root.to_host || root.from_host) {
    const Party host =
        Party::at(wording, root.to_host ? root.reverse : episode.root, episode.stalled_seconds);
    if (loaded && episode.kind == RootKind::SlowDrain) {
      parties.slow_host = host;
    } else {
      parties.hurt.push_back(host);
    }
  }
  return parties;
}

void name_jobs_in_episodes(Input& input, std::span<const Parties> episodes,
                           reports::Report& report) {
  std::optional<Period> whole;
  for (const Parties& parties : episodes) {
    if (!parties.has_culprits() && parties.hurt.empty()) continue;
    whole = hull(whole.value_or(parties.period), parties.period);
  }
  const auto listed = whole ? try_to_list(input, *whole) : std::nullopt;
  if (!listed) return;

  reports::Table& table = *std::ranges::find(report.tables, "episodes", &reports::Table::key);
  const auto column =
      std::ranges::find(table.columns, "evidence", &reports::Column::key) - table.columns.begin();
  table.columns.insert(table.columns.begin() + column,
                       {reports::for_people("jobs behind it"), reports::for_people("jobs hurt")});
  reports::Table jobs = jobs_table();
  for (size_t i = 0; i < episodes.size(); ++i) {
    const Group behind = jobs_behind(listed->jobs, episodes[i]);
    const Group hurt = jobs_hurt(listed->jobs, episodes[i], behind);
    table.rows[i].insert(table.rows[i].begin() + column, {text_cell(describe(behind, *listed)),
                                                          text_cell(describe(hurt, *listed))});
    add_rows(jobs, i + 1, "behind", behind);
    add_rows(jobs, i + 1, "hurt", hurt);
    note_limits(input, *listed, behind);
  }
  report.tables.push_back(std::move(jobs));
}

void name_jobs_behind(Input& input, const Parties& culprits, const std::string& cluster,
                      reports::Report& report) {
  if (!culprits.has_culprits()) return;
  const auto listed = try_to_list(input, culprits.period, cluster);
  if (!listed) return;
  const Group behind = jobs_behind(listed->jobs, culprits);
  report.text.insert(report.text.begin(),
                     fmt::format("Behind the outside traffic: {}{}.",
                                 behind.parts.empty() ? "" : "job ", describe(behind, *listed)));
  reports::Table jobs = jobs_table();
  add_rows(jobs, 1, "behind", behind);
  report.tables.push_back(std::move(jobs));
  note_limits(input, *listed, behind);
}

}  // namespace perfmgr::commands
