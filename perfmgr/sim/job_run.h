#pragma once

#include "perfmgr/sim/back_pressure.h"
#include "perfmgr/sim/job.h"
#include "perfmgr/sim/random.h"
#include "perfmgr/sim/router.h"

namespace perfmgr::sim {

// A job while it runs. In each step: want(), then BackPressure::solve, settle() and jostle().
class JobRun {
 public:
  JobRun(Job job, const Network& network, Random random);

  const Job& job() const { return job_; }
  std::span<Strand> strands() { return strands_; }

  void route(Router& router, Routing routing);
  void want(double step_seconds);

  struct Progress {
    double pace = 1;     // 1 if nothing held it back
    Index root = kNone;  // the link that held it back most
  };
  // Adds what it really sends to the channels.
  Progress settle(double step_seconds, std::span<Channel> channels);
  // Adds the brief stalls that bursts of packets meet on links that are not full.
  void jostle(std::span<Channel> channels) const;

 private:
  struct Flow {
    Index from;
    Index to;
    float usual_rate;
    float weight;
    float demand = 0;
    float achieved = 1;  // share of the demand
    uint32_t first_strand = 0;
    uint32_t strand_count = 0;
  };

  void add_flows(const Network& network);
  void even_out_flows();
  bool in_lockstep() const { return job_.pattern <= Pattern::AllToAll; }
  std::span<Strand> strands_of(const Flow& flow);
  Progress measure();
  void adapt(const Flow& flow);

  Job job_;
  Random random_;
  float burstiness_;
  std::vector<Flow> flows_;
  std::vector<Strand> strands_;
  std::vector<Index> hops_;
  bool sending_ = true;
  double phase_left_ = 0;  // in seconds at full pace
};

}  // namespace perfmgr::sim
