#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "fabric/forwarding.h"
#include "fabric/topology.h"

namespace perfmgr {

// The forwarding tables of a fabric at one moment. Each is fetched when it is first wanted, so one
// thread at a time may use it.
class Routing {
 public:
  using Source = std::function<std::optional<ForwardingTable>(Guid)>;

  explicit Routing(Source source) : source_(std::move(source)) {}

  // Null if the switch's table is not known.
  const ForwardingTable* table(Guid node) const;

 private:
  Source source_;
  mutable std::unordered_map<Guid, std::optional<ForwardingTable>> tables_;
};

enum class RouteEnd : uint8_t {
  Arrived,
  NoEntry,       // a switch has no route to the LID
  LinkDown,      // the route leaves by a port that is down, or was never cabled
  Misdelivered,  // it ends at a port that does not have the LID
  Loop,
  TableUnknown,
};

struct Route {
  std::vector<PortKey> exits;  // the ports that a packet leaves by, in order
  RouteEnd end = RouteEnd::Arrived;
  Guid last{};  // the node at which it ends
};

// From an adapter's port, or from a switch with any port number.
Route trace_route(const Topology& topology, const Routing& routing, PortKey from, Lid to);

}  // namespace perfmgr
