#pragma once

#include <set>
#include <vector>

#include "perfmgr/sim/network.h"

namespace perfmgr::sim {

// Shortest paths over the links that work. A path lists the sending socket of each link.
class Router {
 public:
  explicit Router(const Network& network) : network_(network) { refresh(); }

  // To be called after the network has changed.
  void refresh();
  void set_favoured(Index socket, bool favoured);

  // Appends a path between two adapter ports, or returns false if there is none. A static route
  // depends on the destination alone, as a fat-tree routing engine has it; with Adaptive, each
  // call takes the next of a switch's equal ports.
  bool route(Index from, Index to, Routing routing, std::vector<Index>& path);

 private:
  struct Trunk {
    Index socket;
    Index far_switch;

    bool operator==(const Trunk&) const = default;
  };

  bool carries(Index socket) const;
  Index switch_at(Index socket) const { return switch_of_[network_.sockets[socket].device]; }
  const std::vector<uint8_t>& distances_to(Index target);
  void find_choices(Index at, const std::vector<uint8_t>& distances);

  const Network& network_;
  std::vector<Index> switch_of_;            // for each device: its number among switches, or kNone
  std::vector<Index> destination_numbers_;  // for each switch port that leads to an adapter
  std::vector<std::vector<Trunk>> trunks_;  // for each switch
  std::vector<std::vector<uint8_t>> distances_;  // to each switch, once needed
  std::vector<unsigned> turns_;
  std::set<Index> favoured_;
  std::vector<Trunk> choices_;
};

}  // namespace perfmgr::sim
