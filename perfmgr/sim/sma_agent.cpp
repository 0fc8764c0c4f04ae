#include "perfmgr/sim/sma_agent.h"

#include "perfmgr/sim/manager_agent.h"

namespace perfmgr::sim {
namespace {

constexpr size_t kPathOffset = 128;
constexpr size_t kLongestPath = 63;
constexpr size_t kDescriptionBytes = 64;
constexpr size_t kTableEntries = 0xC000, kBlockEntries = 64;

enum SmpAttribute : uint16_t {
  kNodeDescription = 0x10,
  kNodeInfo = 0x11,
  kSwitchInfo = 0x12,
  kPortInfo = 0x15,
  kLinearForwardingTable = 0x19,
};

// A set of rates, as the fields of PortInfo have it. FDR10 reads as QDR there.
struct RateBits {
  unsigned width = 0;
  unsigned legacy = 0;
  unsigned extended = 0;
  unsigned xdr = 0;

  explicit RateBits(RateChoices rates) {
    const auto lanes = [&](unsigned count) { return rates.lanes >> count & 1U; };
    const auto has = [&](Speed speed) { return rates.speeds >> unsigned(speed) & 1U; };
    using enum Speed;
    width = lanes(1) | lanes(4) << 1 | lanes(8) << 2 | lanes(12) << 3 | lanes(2) << 4;
    // Faster links show QDR in the oldest field.
    legacy = has(SDR) | has(DDR) << 1 | (rates.best().speed >= QDR ? 4 : 0);
    extended = has(FDR) | has(EDR) << 1 | has(HDR) << 2 | has(NDR) << 3;
    xdr = has(XDR);
  }
};

// A port that is down keeps showing some rate.
RateBits active_bits(const Socket& socket) {
  return RateBits(RateChoices::only(socket.up() ? socket.rate : LinkRate{4, Speed::SDR}));
}

void put_node_info(const Device& device, const Socket& arrival, uint8_t* data) {
  const Node& node = device.node;
  data[0] = data[1] = 1;
  data[2] = node.is_switch() ? 2 : node.type == NodeType::Router ? 3 : 1;
  data[3] = node.port_count;
  put<8>(data + 4, raw(node.system_guid));
  put<8>(data + 12, raw(node.guid));
  put<8>(data + 20, raw(arrival.guid));
  put<2>(data + 28, 8);
  put<2>(data + 30, node.device_id);
  data[36] = arrival.number;
  put<3>(data + 37, node.vendor_id);
}

// On a switch, only port 0 has these.
void put_address_and_capabilities(const Socket& socket, Lid manager, uint8_t* data) {
  constexpr unsigned kExtendedSpeeds = 0x4000;
  constexpr unsigned kHasSecondMask = 0x8000;
  constexpr unsigned kTwoLanes = 0x0010;
  constexpr unsigned kSecondExtendedSpeeds = 0x0800;
  put<8>(data + 8, 0xFE80000000000000);
  put<2>(data + 16, raw(socket.lid));
  put<2>(data + 18, raw(manager));
  put<4>(data + 20, kExtendedSpeeds | kHasSecondMask);
  put<2>(data + 60, kTwoLanes | kSecondExtendedSpeeds);
}

void put_link(const Socket& socket, uint8_t* data) {
  constexpr unsigned kPolling = 2;
  constexpr unsigned kLinkUp = 5;
  const RateBits active = active_bits(socket);
  const RateBits supported(socket.supported);
  const RateBits enabled(socket.enabled);
  data[29] = enabled.width;
  data[30] = supported.width;
  data[31] = active.width;
  data[32] = supported.legacy << 4 | (unsigned(socket.state) + 1);
  data[33] = (socket.up() ? kLinkUp : kPolling) << 4 | kPolling;
  data[35] = active.legacy << 4 | enabled.legacy;
  data[56] = active.xdr << 5 | supported.xdr << 3 | enabled.xdr;
  data[62] = active.extended << 4 | supported.extended;
  data[63] = enabled.extended;
}

Status put_port_info(const Network& network, const mad::Mad& request, Index arrival,
                     uint8_t* data) {
  const Device& device = network.owner(arrival);
  const unsigned number = modifier_of(request) & 0xFF;
  const Index index = number == 0 ? arrival : device.socket(number);
  if (index == kNone) return Status::BadField;
  Socket socket = network.sockets[index];
  if (number == 0 && device.node.is_switch()) socket.state = PortState::Active;

  if (number == 0 || !device.node.is_switch()) {
    put_address_and_capabilities(socket, network.manager, data);
  }
  data[28] = network.sockets[arrival].number;
  put_link(socket, data);
  return Status::Good;
}

Status put_attribute(const Network& network, Router& router, const mad::Mad& request, Index arrival,
                     uint8_t* data) {
  const Device& device = network.owner(arrival);
  switch (attribute_of(request)) {
    case kNodeDescription:
      device.node.description.copy(reinterpret_cast<char*>(data), kDescriptionBytes);
      return Status::Good;
    case kNodeInfo:
      put_node_info(device, network.sockets[arrival], data);
      return Status::Good;
    case kPortInfo:
      return put_port_info(network, request, arrival, data);
    case kSwitchInfo:
      if (!device.node.is_switch()) return Status::BadAttribute;
      put<2>(data, kTableEntries);
      put<2>(data + 6, raw(network.highest_lid()));
      return Status::Good;
    case kLinearForwardingTable:
      if (!device.node.is_switch()) return Status::BadAttribute;
      if (modifier_of(request) >= kTableEntries / kBlockEntries) return Status::BadField;
      router.fill_table(network.sockets[arrival].device, modifier_of(request) * kBlockEntries,
                        {data, kBlockEntries});
      return Status::Good;
    case kSmInfo:
      return put_sm_info(network, arrival, data) ? Status::Good : Status::BadAttribute;
    default:
      return Status::BadAttribute;
  }
}

}  // namespace

Index follow_directed_route(const Network& network, const mad::Mad& request, Lid first_leg) {
  const size_t hops = request[7];
  Index at = raw(first_leg) == 0xFFFF ? network.origin : network.arrival(first_leg);
  if (hops > kLongestPath) return kNone;
  for (size_t hop = 1; hop <= hops && at != kNone; ++hop) {
    const Device& device = network.owner(at);
    const Index exit = device.socket(request[kPathOffset + hop]);
    const bool may_leave = device.node.is_switch() || (hop == 1 && exit == network.origin);
    if (exit == kNone || !may_leave || !network.sockets[exit].up()) return kNone;
    at = network.sockets[exit].peer;
    if (!network.owner(at).alive()) return kNone;
  }
  return at;
}

bool answer_smp(const Network& network, Router& router, uint64_t m_key, const mad::Mad& request,
                Index arrival, mad::Mad& reply) {
  if (m_key != 0 && get<8>(&request[kHeaderBytes]) != m_key) return false;
  begin_reply(request, reply);
  std::copy(&request[kHeaderBytes], &request[kAttributeOffset], &reply[kHeaderBytes]);
  std::copy(request.begin() + kPathOffset, request.end(), &reply[kPathOffset]);
  Status status = check_header(request);
  if (status == Status::Good) {
    status = put_attribute(network, router, request, arrival, &reply[kAttributeOffset]);
  }
  set_status(reply, status);
  return true;
}

}  // namespace perfmgr::sim
