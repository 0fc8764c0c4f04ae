#pragma once

#include <functional>
#include <unordered_set>

#include "fabric/ledger.h"
#include "fabric/subnet_manager.h"
#include "fabric/summary.h"
#include "perfmgr/cabling/defect.h"
#include "perfmgr/cabling/layout.h"

// Whether a fabric is built as it should be. Each check adds to an inspection, and does no I/O.
namespace perfmgr::cabling {

struct Plan;

// plan_check.cpp

struct PlanMatch {
  size_t planned = 0;  // cables, each once
  size_t in_place = 0;
  std::vector<bool> named;  // whether the plan has it, for each of the topology's nodes
  std::unordered_set<PortKey> without_speed;  // the ends of cables in place that it gives none for
};

// What is miswired, missing, unplanned or slow.
PlanMatch check_plan(const Layout& layout, const Plan& plan, Inspection& inspection);

// host_checks.cpp

// Hosts with fewer adapters than their peers, and adapters on another rail's leaf.
void check_hosts(const Layout& layout, Inspection& inspection);
// Links that are slower than their like, or than both ends allow.
void check_speeds(const Layout& layout, Inspection& inspection);

// switch_checks.cpp

// Switches and cables between them that are gone, uneven uplinks, and cables within a tier or
// looped back.
void check_switches(const Layout& layout, Inspection& inspection);

// A tier's switches that are present, and their cables that are up.
struct TierSize {
  size_t switches = 0;
  size_t downlinks = 0;
  size_t uplinks = 0;
  // Capacity downwards over that upwards; none at the top, or if a rate is not known.
  std::optional<double> oversubscription;
  std::optional<double> worst_oversubscription;  // of one switch
};

// From the leaves upwards.
std::vector<TierSize> tier_sizes(const Layout& layout);

// device_checks.cpp

// Names, GUIDs and LIDs that several nodes have.
void check_duplicates(const Layout& layout, Inspection& inspection);

struct Firmware {
  std::string version;
  std::string psid;  // empty if unknown
};

void check_firmware(const Layout& layout, const std::unordered_map<Guid, Firmware>& firmware,
                    Inspection& inspection);
// Also the links that they have left in Init. `managers` is null if they were never recorded.
void check_managers(const Layout& layout, const SubnetManagers* managers, Inspection& inspection);
// What has been recorded of each of the ports since a time.
using ReadGrowth = std::function<std::vector<Summary>(const std::vector<PortKey>&, Time)>;
// Errors that a cable's counters hold, however old, unless they are from before it was `fitted` in
// one of its ports.
void check_errors(const Layout& layout, const Ledger& ledger,
                  const std::unordered_map<PortKey, Time>& fitted, const ReadGrowth& read_growth,
                  Inspection& inspection);

}  // namespace perfmgr::cabling
