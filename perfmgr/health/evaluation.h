#pragma once

#include "fabric/route_state.h"
#include "fabric/sweep_record.h"
#include "perfmgr/health/memory.h"
#include "perfmgr/health/open_incidents.h"

namespace perfmgr::health {

// The settings, with their selectors resolved.
class ResolvedSettings {
 public:
  explicit ResolvedSettings(Settings settings) : settings_(std::move(settings)) {}

  // Call it when either has changed. Gives the selectors that match nothing.
  std::vector<std::string> resolve(const Topology& topology, const Names& names);

  const Settings& settings() const { return settings_; }
  const RuleSettings& of(Rule rule, const Subject& subject) const;
  // Whether the rule can still give this finding.
  bool allows(const Finding& finding, const Subject& subject) const;

 private:
  Settings settings_;
  std::vector<Targets> targets_;  // of each override
};

// What a sweep is judged with, besides its own record.
struct RecorderState {
  RunInfo run;
  bool first_sweep = false;
  std::shared_ptr<const Topology> topology_before;
  const Ledger& ledger_before;
  uint64_t free_bytes = UINT64_MAX;
  uint64_t overgrown_log_bytes = 0;  // as in storage::Store
  std::string failing_routes;        // a clause for people; empty if none is failing
  std::string remote_write_problem;  // likewise
  RouteState routes;
  std::vector<Guid> ignoring_smps;  // while the rest of the fabric answers them
};

// One sweep being judged: what the rules read, and where they write.
struct Evaluation {
  const SweepRecord& record;
  const Topology& topology;
  const Ledger& ledger;  // before the sweep
  Time now;
  Shard shard;
  Milliseconds interval;
  bool from_cron;  // the run ends after this sweep, so a rule cannot wait
  const ResolvedSettings& rules;
  Memories& memories;
  OpenIncidents& incidents;
  std::unordered_set<Guid> lost_switches;             // gone or silent, and not accepted as such
  bool rerouting = false;                             // a switch has only just gone
  std::vector<Event> events;                          // to be stored with the sweep
  std::unordered_set<PortKey> read_ports;             // filled in by the first was_read()
  const std::unordered_set<Guid>* cut_off = nullptr;  // adapters with no route to or from us

  // Confirms a finding of each severity whose threshold the buckets reach.
  void check_thresholds(const Subject& subject, Rule rule, const RuleSettings& settings,
                        std::optional<PortKey> port, std::span<const Bucket> buckets,
                        double bits_per_second,
                        const std::function<std::string(const Bucket&)>& evidence);

  // Notes a bad state, and confirms it as a finding once it has lasted for the rule's wait, or
  // for `wait` if that is given.
  void observe(const Subject& subject, Rule rule, std::string evidence,
               std::optional<Milliseconds> wait = {});

  // Confirms a state with no wait. The caller fills in what it knows of the finding.
  void confirm_state(const Subject& subject, Finding finding);

  // How long a state must have been gone before its finding expires.
  Milliseconds recovery_time() const;
  // A cable's counters cannot be read at a lost switch. If the switch is gone, nor can its state.
  bool at_lost_switch(const Subject& cable) const;
  bool at_gone_switch(const Subject& cable) const;
  // Whether the port answered in this sweep.
  bool was_read(PortKey port);
  // Every shard sees the whole topology, and just one reports each fault in it.
  bool is_ours(PortKey key) const;
};

}  // namespace perfmgr::health
