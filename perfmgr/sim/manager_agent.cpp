#include "perfmgr/sim/manager_agent.h"

#include "perfmgr/sim/fabric_state.h"

namespace perfmgr::sim {
namespace {

// All the ports of a switch lead to its one manager.
Index home_of(const Network& network, Index socket) {
  const Device& device = network.owner(socket);
  return device.node.is_switch() ? device.first_socket : socket;
}

const Network::Manager* manager_at(const Network& network, Index socket) {
  const auto found = network.managers.find(home_of(network, socket));
  return found == network.managers.end() ? nullptr : &found->second;
}

}  // namespace

bool put_sm_info(const Network& network, Index arrival, uint8_t* data) {
  const Network::Manager* manager = manager_at(network, arrival);
  if (!manager) return false;
  put<8>(data, raw(network.sockets[arrival].guid));
  data[20] = manager->priority << 4 | (manager->master ? 3 : 2);
  return true;
}

bool answer_administration(const Network& network, unsigned service_levels, const mad::Mad& request,
                           Index arrival, mad::Mad& reply) {
  constexpr uint16_t kPathRecord = 0x35;
  constexpr size_t kRecord = 56;
  constexpr uint16_t kNoRecords = 0x0300;
  const Network::Manager* manager = manager_at(network, arrival);
  if (!manager || !manager->master || attribute_of(request) != kPathRecord) return false;
  begin_reply(request, reply);
  const auto lid = uint16_t(get<2>(&request[kRecord + 40]));
  if (network.arrival(Lid{lid}) == kNone) {
    put<2>(&reply[4], kNoRecords);
    return true;
  }
  std::copy_n(&request[kRecord + 40], 4, &reply[kRecord + 40]);
  reply[kRecord + 53] = lid % service_levels;
  return true;
}

void Fabric::start_manager(PortKey port, bool master, uint8_t priority) {
  State& state = present();
  Network& network = state.network;
  const Index socket = home_of(network, network.socket_of(port));
  state.change([&] {
    network.managers[socket] = {master, priority};
    if (!master) return;
    network.manager = network.sockets[socket].lid;
    for (Index each = 0; each < network.sockets.size(); ++each) network.activate(each);
  });
}

void Fabric::stop_manager(PortKey port) {
  State& state = present();
  const std::lock_guard lock(state.scan_mutex);
  state.network.managers.erase(home_of(state.network, state.network.socket_of(port)));
}

void Fabric::set_neglected(PortKey port, bool neglected) {
  State& state = present();
  const Index socket = state.network.socket_of(port);
  state.change([&] {
    state.network.sockets[socket].neglected = neglected;
    state.network.activate(socket);
  });
}

}  // namespace perfmgr::sim
