#include "perfmgr/sim/manager_agent.h"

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

}  // namespace perfmgr::sim
