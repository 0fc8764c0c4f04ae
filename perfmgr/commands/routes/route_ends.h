#pragma once

#include "perfmgr/history/selection.h"

namespace perfmgr::commands {

// Where a route starts or ends: a port, or a switch with port 0.
struct RouteEndpoint {
  PortKey port;
  Lid lid{};               // the one that was asked for, or else its base LID; 0 if it has none
  std::string device;      // its name within its host, such as "mlx5_0"
  std::string other_lids;  // a sentence, if it has several and none was asked for
};

// What an operator's word stands for at the end of the period: one switch or port, or a host's
// rails in the order of their names. A bare number is a LID. Throws UsageError.
std::vector<RouteEndpoint> find_endpoints(history::Source& source, const std::string& word,
                                          Period period);

// Each rail of `from` with the one of the same name in `to`, or failing that with the next in turn.
std::vector<std::pair<RouteEndpoint, RouteEndpoint>> pair_rails(std::span<const RouteEndpoint> from,
                                                                std::span<const RouteEndpoint> to);

}  // namespace perfmgr::commands
