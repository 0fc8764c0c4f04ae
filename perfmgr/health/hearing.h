#pragma once

#include "fabric/sweep_record.h"
#include "perfmgr/health/casebook.h"
#include "perfmgr/health/notebook.h"
#include "perfmgr/health/rulebook.h"

namespace perfmgr::health {

// One sweep being judged: what the rules read, and where they write.
struct Hearing {
  const SweepRecord& record;
  const Topology& topology;
  const Ledger& ledger;  // before the sweep
  Time now;
  Shard shard;
  bool from_cron;  // the first sweep of a run that cannot stay to watch
  const Rulebook& rules;
  Notebook& notes;
  Casebook& cases;
  std::unordered_set<Guid> lost_switches;  // gone or silent, and not meant to be
  bool rerouting = false;                  // a switch has only just gone
  std::vector<Event> events;               // to be stored with the sweep

  // Confirms a finding of each severity whose threshold the buckets reach.
  void weigh(const Subject& subject, Rule rule, std::optional<PortKey> port,
             std::span<const Bucket> buckets, double bits_per_second,
             const std::function<std::string(const Bucket&)>& evidence);

  // Notes a bad state, and confirms it as a finding once it has lasted for the rule's wait, or
  // for `wait` if that is given.
  void observe(const Subject& subject, Rule rule, std::string evidence,
               std::optional<Milliseconds> wait = {});

  // Confirms a state with no wait. The caller fills in what it knows of the finding.
  void confirm_state(const Subject& subject, Finding finding);

  // How long a state must have been gone before its finding lapses.
  Milliseconds recovery_time() const;
  // Its counters cannot be read at a lost switch, and at one that is gone, nor can its state.
  bool at_lost_switch(const Subject& cable) const;
  bool at_gone_switch(const Subject& cable) const;
  // Every shard sees the whole topology, and just one reports each fault in it.
  bool is_ours(PortKey key) const;
};

}  // namespace perfmgr::health
