#pragma once

#include <map>
#include <optional>

#include "perfmgr/sim/counter_bank.h"
#include "perfmgr/sim/job_mix.h"
#include "perfmgr/sim/job_run.h"

namespace perfmgr::sim {

// Jobs on a network, as flows whose rates hold for one step at a time.
class Traffic {
 public:
  Traffic(const Network& network, std::vector<Host> hosts, const Settings& settings, Time start);

  void start(const Job& job);
  void network_changed() { lines_stale_ = routes_stale_ = router_stale_ = true; }
  void set_drain(Index adapter, double share);
  void set_bit_error_rate(Index receiver, double rate);
  // Up to date with the network. After a change to it, call routes_changed().
  Router& router();
  void routes_changed() { routes_stale_ = true; }

  // Works out the step that begins now, and sets the counters' pace for it.
  void step(Time now, CounterBank& bank);

  // Shares of the present step, for what a socket sends.
  double stalled(Index socket) const;
  double utilisation(Index socket) const;

  std::vector<Index> route(Index from, Index to);
  // The rest of the path of some packet that has just come in by `receiver`.
  std::span<const Index> onward_path(Index receiver, Random& random);

  JobOutcome outcome(const std::string& job) const;
  std::vector<Bottleneck> bottlenecks() const;

 private:
  struct Account {
    double seconds = 0;
    std::map<Index, Delay> delays;
  };

  void start_and_end_jobs(Time now);
  void refresh_routes();
  void refresh_lines();
  void list_strands();
  void account(JobRun& run, JobRun::Progress progress);
  Passage passage(Index socket);
  double wait_ticks(Index socket);
  void set_paces(CounterBank& bank);

  const Network& network_;
  const Settings& settings_;
  const double step_seconds_;
  Router router_;
  BackPressure back_pressure_;
  std::optional<JobMix> mix_;
  std::multimap<Time, Job> queued_;
  std::vector<JobRun> runs_;
  std::vector<Channel> channels_;
  std::vector<float> ticks_per_second_;
  std::map<Index, double> drains_;
  std::map<Index, double> bit_error_rates_;
  bool lines_stale_ = true;
  bool routes_stale_ = false;  // those of the jobs
  bool router_stale_ = false;
  bool at_rest_ = true;  // no counter has a pace
  Random job_seeds_;
  Random chatter_;
  std::map<std::string, Account> accounts_;
  std::vector<double> stalls_caused_;  // by each channel
};

}  // namespace perfmgr::sim
