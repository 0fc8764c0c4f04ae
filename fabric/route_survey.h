#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "fabric/routes.h"

// The routes between all endpoints at once. An endpoint is an active port of an adapter or a router
// that has a LID and is cabled to a switch. Switches and aggregation nodes are left out, because
// sound routing engines leave some pairs of them without a route.
namespace perfmgr {

// Ordered pairs of endpoints. Not every source need be paired with every destination.
struct PairSet {
  uint64_t count = 0;              // a pair counts once, however many LIDs its destination has
  std::vector<bool> sources;       // a flag for each of the endpoints
  std::vector<bool> destinations;  // the same
  PortKey example_source;          // one of the routes
  Lid example_lid{};
};

// The endpoints whose flags are set.
std::vector<PortKey> flagged(const std::vector<PortKey>& endpoints, const std::vector<bool>& flags);

// The routes that fail in one way at one place.
struct RouteFault {
  RouteEnd cause{};  // never Arrived or TableUnknown
  // The port, if its link is down. Otherwise the switch, with port 0: for a loop, the one on it
  // with the lowest GUID.
  PortKey place;
  PairSet pairs;
};

// What leaves by a port. An entry in a table that no endpoint's packets come to is not counted.
struct PortRoutes {
  uint32_t lids = 0;
  uint64_t paths = 0;  // from an endpoint to a LID
};

struct RouteSurvey {
  std::vector<PortKey> endpoints;
  uint64_t pairs = 0;
  uint64_t broken_pairs = 0;       // the route to at least one of the destination's LIDs fails
  uint64_t unknown_pairs = 0;      // not known to be broken, but a route comes to an unknown table
  std::vector<RouteFault> faults;  // most pairs first
  size_t switches = 0;             // that are present
  std::vector<Guid> without_table;
  // Of the switches' ports that carry any route. Lower bounds, if there are unknown pairs.
  std::unordered_map<PortKey, PortRoutes> ports;
};

// Takes time in proportion to switches times LIDs. It believes the tables: where they are older
// than the topology, a fault may be one that the subnet manager has since mended.
RouteSurvey survey_routes(const Topology& topology, const Routing& routing);

struct PortUsers {
  std::vector<PortKey> endpoints;
  PairSet pairs;               // whose packets leave by the port, even if its link is down
  uint64_t unknown_pairs = 0;  // others whose packets may, for all that the known tables say
};

PortUsers find_port_users(const Topology& topology, const Routing& routing, PortKey port);

}  // namespace perfmgr
