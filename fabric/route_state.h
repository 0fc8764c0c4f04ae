#pragma once

#include <map>
#include <memory>

#include "base/time.h"
#include "fabric/forwarding.h"
#include "fabric/topology.h"

// What a daemon knows of the routes, as it passes from the sweep to the database.
namespace perfmgr {

// The tables that all the switches had at one moment, when no reroute was under way.
struct SettledRoutes {
  // An adapter that the subnet manager has dropped, because it does not answer, is down in this.
  std::shared_ptr<const Topology> topology;
  // Of each switch that is present. Null where it could not be read.
  std::map<Guid, std::shared_ptr<const ForwardingTable>> tables;

  // What a subnet manager owes to a LID: no route, a new one, or the one that it had.
  enum class LidUse : uint8_t { Unused, Changing, Steady };
  std::vector<LidUse> lids;

  LidUse use_of(size_t lid) const { return lid < lids.size() ? lids[lid] : LidUse::Unused; }
};

// Stored by number. From Blocked on, routes are being followed.
enum class RouteActivity : uint8_t {
  Off,
  OtherShard,  // the first shard reads them all
  TooLarge,    // for a run that ends so soon
  Blocked,     // SMPs cannot be sent, or are ignored
  Waiting,     // for the subnet manager to finish
  Reading,
  Checking,  // a few blocks at a time
};

// As of one sweep. The next repeats it, so a sweep that is dropped loses nothing.
struct RouteState {
  RouteActivity activity = RouteActivity::Off;
  uint8_t percent_read = 0;
  // The same object until the routes or the ports in use change. Null once it is outdated.
  std::shared_ptr<const SettledRoutes> settled;
  Time since;                    // when `settled` came about, as far as can be told
  Time checked;                  // when every switch last gave a sample that agreed with it
  std::optional<Time> outdated;  // when a change began that has not been read in full
};

// One entry of a table.
struct RouteEntry {
  Guid node{};
  Lid lid{};

  bool operator==(const RouteEntry&) const = default;
};

}  // namespace perfmgr
