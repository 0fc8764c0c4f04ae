#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "fabric/topology.h"
#include "perfmgr/sim/settings.h"

namespace perfmgr::sim {

// A position in Network::devices or Network::sockets.
using Index = uint32_t;
inline constexpr Index kNone = UINT32_MAX;

struct Device {
  Index first_socket = 0;
  Hardware hardware{};            // one of the first five
  bool dead_wide_errors = false;  // as on ConnectX-7
  bool powered = true;
  bool hung = false;
  Node node;  // without its ports

  bool alive() const { return powered && !hung; }
  Index end_socket() const { return first_socket + node.port_count; }
  // kNone if it has no port of that number.
  Index socket(unsigned number) const {
    return number >= 1 && number <= node.port_count ? first_socket + number - 1 : kNone;
  }
};

// A port, cabled or not.
struct Socket {
  Index device = 0;
  Index peer = kNone;
  Guid guid{};
  Lid lid{};
  uint8_t number = 0;
  PortState state = PortState::Down;
  LinkRate rate;
  RateChoices supported;
  RateChoices enabled;
  bool cut = false;        // its cable is in place but carries nothing
  bool neglected = false;  // the subnet manager leaves its link in Init

  bool up() const { return state != PortState::Down; }
  bool active() const { return state == PortState::Active; }
};

// What PortXmitWait counts in, by the ibdiagnet manual.
struct WaitTick {
  uint8_t tick = 0;
  bool per_lane = false;
};

// The devices and cables, in arrays that only grow.
class Network {
 public:
  Network(const Topology& topology, Hardware hardware, uint64_t seed);

  std::vector<Device> devices;
  std::vector<Socket> sockets;
  Index origin = 0;

  struct Manager {
    bool master = true;
    uint8_t priority = 0;
  };
  std::map<Index, Manager> managers;  // by socket, the first on a switch; at first on the origin
  Lid manager{};                      // the master that the ports name, alive or not

  // Takes the socket's link from Init to Active, if a master is there to do so.
  void activate(Index socket);

  Index device_of(Guid node) const;
  Index socket_of(PortKey port) const;
  PortKey key(Index socket) const { return {owner(socket).node.guid, sockets[socket].number}; }
  const Device& owner(Index socket) const { return devices[sockets[socket].device]; }
  WaitTick wait_tick(Index socket) const;

  // With the LIDs and rates of its ports, but no cables.
  Index add_device(const Node& node, Hardware hardware);
  Hardware choose_hardware(const Node& node, Hardware wanted) const;
  Guid unused_guid() const;
  Lid unused_lid();
  void set_lid(Index socket, Lid lid);

  // A socket that has the LID, or kNone.
  Index holder(Lid lid) const;
  // That has ever been given out.
  Lid highest_lid() const { return highest_lid_; }

  // To be called after a change to links or devices, before the next two.
  void trace_routes();
  // The socket by which a packet for that LID enters its device, or kNone if it cannot get there.
  Index arrival(Lid lid) const;
  // The socket by which packets from the origin enter the device at the far end of this one.
  Index previous_arrival(Index socket) const;

  // What a scan by directed route sees, without the devices for which `missed` is true.
  Topology view(const std::function<bool()>& missed) const;

 private:
  void join_cables(const Topology& topology);
  void give_lid(Index socket, Lid lid);
  Port describe(Index socket) const;

  uint64_t seed_;
  std::unordered_map<Guid, Index> by_guid_;
  std::vector<Index> by_lid_;    // a socket that has it
  std::vector<Index> arrivals_;  // for each socket
  uint16_t last_fresh_lid_ = 0;
  Lid highest_lid_{};
};

}  // namespace perfmgr::sim
