#pragma once

#include "fabric/cable_health.h"
#include "fabric/incident.h"
#include "perfmgr/history/scope.h"

// What each cable did in a period, and what that says of it.
namespace perfmgr::history {

// Worst first. Unknown comes before Ok, since it may be anything.
enum class CableState : uint8_t {
  Marginal,  // an error rate is past its limit
  Light,     // these two are outside the module's limits
  Heat,
  Climbing,  // its raw error rate, against the earlier part of the period
  Incident,  // none of those, but it has an open one
  Suspect,   // a rate is past its limit, but on too little evidence
  Down,
  Unknown,  // the error rates of an end are not known
  Ok,
};

std::string_view to_string(CableState state);

struct CableEndRecord {
  PortKey port;
  Receiver receiver;
  std::string serial;   // empty if it is not known
  BitErrors earlier;    // the period, less `lately`
  BitErrors lately;     // its last quarter, and no more than the last day or two
  ModuleLevels levels;  // as last read
  ModuleLimits limits;

  BitErrors errors() const;
};

// A cable counts from when it was put into its present ports.
struct CableRecord {
  std::vector<CableEndRecord> ends;  // the one that owns it, then the other if that is known
  bool up = false;
  std::optional<Time> fitted;    // if that was within the period
  reports::Cell drops;           // by the end that counted more
  std::optional<Rule> incident;  // the main rule of one that was open at the end of the period

  CableState state = CableState::Unknown;
  std::optional<PortKey> blamed;  // the subject of `evidence`, which is a clause for people
  std::string evidence;
  bool worsening = false;  // its raw rate is climbing, whatever its state

  // These are of the worse end.
  std::optional<double> rate(ErrorKind kind) const;
  std::optional<double> share_of_limit() const;
  std::optional<double> temperature() const;
  std::optional<double> weakest_light() const;
};

// Each cable at the scope's ports once, in the period of the scope's names. Whole days and hours
// come from rollups, so a period that starts at one is quickest.
std::vector<CableRecord> read_cables(const Scope& scope);

enum class CableOrder : uint8_t { State, ErrorRate, Drops, Temperature, Light };

// Keeps the `limit` worst, worst first. Cables of which that is unknown come last.
void rank_cables(std::vector<CableRecord>& cables, CableOrder order, size_t limit = SIZE_MAX);

// The last reading of each gauge in or shortly before the period; see storage::visit_levels.
void read_levels(Source& source, std::span<const PortKey> subjects,
                 std::span<const SlowSeries> gauges, Period period,
                 const std::function<void(size_t position, GaugeValue, Time)>& visit);

}  // namespace perfmgr::history
