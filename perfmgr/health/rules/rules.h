#pragma once

#include "fabric/host.h"
#include "perfmgr/health/evaluation.h"

// The functions that judge the rules of fabric/rules.inc, in the order that Evaluator calls them.
// `eventful` are the sweep's samples in which an error counter grew, stuck or was cleared.
namespace perfmgr::health {

struct EquipmentMemory;

// monitor.cpp

// Judges the recorder itself: its port, its pace, its disk and its alerts.
void judge_monitor(Evaluation& evaluation, const RecorderState& recorder);

// replacement.cpp

// Closes the incidents on what is no longer there: a switch that another has taken the place of,
// and a link of which one end now leads elsewhere. The new parts are judged on their own errors.
void close_replaced(Evaluation& evaluation, std::span<const Guid> gone_switches);

// switches.cpp

// The switches that cannot be reached, less those that another has taken the place of.
std::vector<Guid> gone_switches(const Topology& topology, const Names& names);

// Fills in `lost_switches`. Neighbours that were lost together share one incident.
void judge_switches(Evaluation& evaluation, std::span<const Guid> gone);

// hosts.cpp

// What the rules need to know of one topology's hosts.
struct HostView {
  std::vector<Host> with_rails;                // those that have more than one
  std::unordered_map<Guid, size_t> positions;  // in that list, by adapter
  std::vector<size_t> incomplete;              // of those with a rail that is down
  std::vector<Cable> unanswered;               // up at a switch, with nothing seen at the far end
};

HostView view_hosts(const Topology& topology, const Names& names);

// Judges dead rails, and devices that have a link but do not answer. Call it after judge_drops.
void judge_hosts(Evaluation& evaluation, const HostView& view, std::span<const Guid> gone_switches);

// flapping.cpp

// Notes the sweep's ups and downs, judges the links that have dropped, and gives events for each
// reboot that is over and for drops that were too brief to be seen.
void judge_drops(Evaluation& evaluation, std::span<const Sample* const> eventful,
                 const HostView& hosts);

// Whether the link is down, or went up or down in or just before a sample of that duration. Errors
// then come from link training, not from a fault.
bool is_settling(const Evaluation& evaluation, const Cable& cable, Milliseconds duration);

// Whether its latest ups and downs may well be those of a host or a switch restarting.
bool may_be_restarting(const Evaluation& evaluation, const Cable& cable);

// links.cpp

// The cables of one topology that need a look at every sweep.
struct LinkFaults {
  std::vector<Cable> down;      // between switches
  std::vector<Cable> left_out;  // of a replaced switch, and not plugged into the new one
  std::vector<Cable> in_init;   // or Armed
  std::vector<Shortfall> shortfalls;
};

// Also notes the links that have slowed since `before`, and forgets what no longer applies.
LinkFaults find_link_faults(const Topology& before, const Topology& topology, const Names& names,
                            Memories& memories);

void judge_links(Evaluation& evaluation, const LinkFaults& faults);

// managers.cpp

// Raises no master, two masters or links left in Init: whichever is the cause of the rest.
void judge_managers(Evaluation& evaluation, std::span<const Cable> in_init);

// errors.cpp

// Judges the growth of error counters, and traces echoes to the cable that they come from.
void judge_errors(Evaluation& evaluation, const EquipmentMemory& equipment,
                  std::span<const Sample* const> eventful);

// stuck_counters.cpp

// Follows the error counters that stand at their ceiling.
class StuckCounters {
 public:
  explicit StuckCounters(const Ledger& ledger);

  void judge(Evaluation& evaluation, std::span<const Sample* const> eventful);

 private:
  struct Stuck {
    CounterSet counters;
    Time read;
  };

  void update(PortKey port, CounterSet counters, Time read);
  // Those of the port's counters that its cable's incident covers.
  CounterSet blame_cable(Evaluation& evaluation, PortKey port, CounterSet stuck);

  std::unordered_map<PortKey, Stuck> ports_;
  std::unordered_set<PortKey> just_stuck_;
};

// "SymbolErrorCounter and PortRcvErrors"
std::string iba_names(CounterSet counters);

}  // namespace perfmgr::health
