#include "perfmgr/sim/job_mix.h"

#include <algorithm>
#include <unordered_set>

namespace perfmgr::sim {
namespace {

constexpr double kOccupancy = 0.75;
constexpr size_t kHostsPerStorageServer = 50;
constexpr size_t kLargestJob = 512;
constexpr size_t kMostWriters = 16;

Milliseconds in_seconds(double seconds) { return Milliseconds(int64_t(seconds * 1000)); }

}  // namespace

JobMix::JobMix(std::vector<Host> hosts, const Settings& settings, Time start)
    : hosts_(std::move(hosts)),
      load_(settings.traffic.load),
      start_(start),
      random_(settings.seed, kMix) {
  const std::unordered_set<Guid> reserved(settings.traffic.reserved.begin(),
                                          settings.traffic.reserved.end());
  std::erase_if(hosts_, [&](const Host& host) {
    return std::ranges::any_of(host.rails,
                               [&](PortKey rail) { return reserved.contains(rail.node); });
  });
  const auto first_server = hosts_.end() - ptrdiff_t(hosts_.size() / kHostsPerStorageServer);
  storage_.assign(first_server, hosts_.end());
  hosts_.erase(first_server, hosts_.end());
  busy_.resize(hosts_.size());
}

// Neighbours as far as they are free, so the machine fragments as it would in service.
std::vector<size_t> JobMix::allocate(size_t count) {
  std::vector<size_t> chosen;
  for (size_t host = random_.below(hosts_.size()); chosen.size() < count; ++host) {
    host %= hosts_.size();
    if (busy_[host]) continue;
    busy_[host] = true;
    chosen.push_back(host);
  }
  busy_count_ += count;
  if (random_.chance(0.15)) random_.shuffle(chosen);  // ranks placed without regard to the cabling
  return chosen;
}

Job JobMix::draw_job(Time now) {
  // The first jobs are already part of the way through.
  const double left = now == start_ ? random_.between(0.02, 1) : 1;
  Job job{.period = {now, now + in_seconds(left * random_.log_between(600, 7200))},
          .pattern = Pattern(random_.below(3)),
          .noise = random_.log_between(0.02, 0.25),
          .packet_bytes = unsigned(random_.log_between(256, 4096))};
  const double kind = random_.unit();
  if (kind < 0.25) {
    job.intensity = random_.log_between(1e-6, 1e-3);
  } else if (kind < 0.7) {
    job.intensity = random_.log_between(0.002, 0.55);
  } else {
    job.intensity = random_.log_between(0.05, 0.8);
    const double cycle = random_.log_between(3, 60);
    job.burst = in_seconds(cycle * random_.between(0.1, 0.5));
    job.pause = in_seconds(cycle) - job.burst;
  }
  job.intensity = std::min(0.95, job.intensity * load_);
  return job;
}

// Now and then some of a job's hosts write to one server, sometimes faster than it can take.
Job JobMix::checkpoints_of(const Job& job) {
  const size_t writers = std::min(job.hosts.size(), kMostWriters);
  Job writes{.hosts = {random_.pick(storage_)},
             .period = job.period,
             .pattern = Pattern::Incast,
             .intensity = std::min(0.95, load_ * random_.log_between(0.1, 1.3) / double(writers)),
             .burst = in_seconds(random_.log_between(5, 40)),
             .pause = in_seconds(random_.log_between(300, 1800)),
             .packet_bytes = 4096};
  writes.period.since += in_seconds(seconds_in(writes.pause) * random_.unit());
  writes.hosts.insert(writes.hosts.end(), job.hosts.begin(),
                      job.hosts.begin() + ptrdiff_t(writers));
  return writes;
}

std::vector<Job> JobMix::due(Time now) {
  for (; !releases_.empty() && releases_.begin()->first <= now;
       releases_.erase(releases_.begin())) {
    for (const size_t host : releases_.begin()->second) busy_[host] = false;
    busy_count_ -= releases_.begin()->second.size();
  }
  std::vector<Job> jobs;
  const size_t largest = std::clamp(hosts_.size() / 4, size_t{2}, kLargestJob);
  while (double(busy_count_) < kOccupancy * double(hosts_.size()) &&
         busy_count_ + 2 <= hosts_.size()) {
    Job job = draw_job(now);
    const auto size = size_t(random_.log_between(2, double(largest) + 1));
    std::vector<size_t> chosen = allocate(std::min(size, hosts_.size() - busy_count_));
    for (const size_t host : chosen) job.hosts.push_back(hosts_[host]);
    releases_.emplace(job.period.until, std::move(chosen));
    if (!storage_.empty() && random_.chance(0.3)) jobs.push_back(checkpoints_of(job));
    jobs.push_back(std::move(job));
  }
  return jobs;
}

}  // namespace perfmgr::sim
