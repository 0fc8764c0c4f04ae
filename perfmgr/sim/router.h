#pragma once

#include <map>
#include <set>
#include <span>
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

  // Has the switch take the next of its equal ports for every destination.
  void shift_routes(Index device);
  // Overrules the routing. None takes that back.
  void set_entry(Index device, Lid lid, std::optional<uint8_t> port);

  // A switch's forwarding table from that LID on: the static routes, which depend on the
  // destination alone, as a fat-tree routing engine has it.
  void fill_table(Index device, size_t first_lid, std::span<uint8_t> ports);

  // Appends a path between two adapter ports, or returns false if there is none. With Adaptive,
  // each call takes the next of a switch's equal ports.
  bool route(Index from, Index to, Routing routing, std::vector<Index>& path);

 private:
  struct Trunk {
    Index socket;
    Index far_switch;

    bool operator==(const Trunk&) const = default;
  };

  // How a switch stands towards the switch that a destination is on.
  struct Approach {
    uint8_t distance = UINT8_MAX;
    // The switches before it have told destinations apart by this factor of their number already.
    uint16_t stride = 1;
  };

  bool carries(Index socket) const;
  Index switch_at(Index socket) const { return switch_of_[network_.sockets[socket].device]; }
  const std::vector<Approach>& approaches_to(Index target);
  void find_choices(Index at, const std::vector<Approach>& approaches);
  std::optional<uint8_t> planted_entry(Index device, Lid lid) const;
  Index choose_exit(Index at, Index to, Routing routing);

  const Network& network_;
  std::vector<Index> switch_of_;            // for each device: its number among switches, or kNone
  std::vector<Index> destination_numbers_;  // for each switch port that leads to an adapter
  std::vector<std::vector<Trunk>> trunks_;  // for each switch
  std::vector<std::vector<Approach>> approaches_;  // to each switch, once needed
  std::vector<unsigned> turns_, shifts_;
  std::map<std::pair<Index, Lid>, uint8_t> planted_;
  std::set<Index> favoured_;
  std::vector<Trunk> choices_;
};

}  // namespace perfmgr::sim
