#pragma once

#include "perfmgr/health/link_rules.h"
#include "perfmgr/health/stuck_counters.h"

namespace perfmgr::health {

// What a sweep is judged with, besides its own record.
struct Surroundings {
  RunInfo run;
  bool first_sweep = false;
  std::shared_ptr<const Topology> topology_before;
  const Ledger& ledger_before;
  uint64_t free_bytes = UINT64_MAX;
  std::string failing_routes;  // a clause for people; empty if none is failing
};

struct Remarks {
  std::vector<Event> events;
  std::vector<std::string> unmatched;  // selectors of the settings, when they are first resolved
};

// Turns sweeps into incidents. It does no I/O: what must be stored is taken from its two books.
class Judge {
 public:
  Judge(Settings settings, Casebook cases, Notebook notes, const Ledger& ledger);

  Remarks judge(const SweepRecord& record, const Surroundings& surroundings);

  // The sweep that was judged last could not be stored.
  void judge_refusal(const SweepRecord& record, const Surroundings& surroundings,
                     std::string_view problem);

  void reconfigure(Settings settings);

  Casebook& cases() { return cases_; }
  Notebook& notes() { return notes_; }

 private:
  Hearing hearing_for(const SweepRecord& record, const Surroundings& surroundings);
  std::vector<std::string> follow_fabric(Hearing& hearing, const Topology& before);
  void judge_fabric(Hearing& hearing);
  bool lapses(const Hearing& hearing, const Incident& incident, const Finding& finding) const;

  Rulebook rules_;
  Casebook cases_;
  Notebook notes_;
  StuckCounters stuck_;
  bool refused_ = false;  // the sweep before this one
  // What the members below were worked out from.
  std::shared_ptr<const Topology> topology_;
  std::shared_ptr<const Names> names_;
  Survey survey_;
  std::vector<Guid> gone_;
};

}  // namespace perfmgr::health
