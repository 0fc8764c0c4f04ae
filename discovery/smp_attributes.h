#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "fabric/topology.h"

// Decodes the data of subnet management replies, for scans and for looks at single ports alike.
namespace perfmgr::discovery {

using SmpData = std::span<const uint8_t, 64>;

// NodeInfo: a node without description or ports.
Node decode_node_info(SmpData node_info);

// NodeInfo: the port that the query came in by.
uint8_t decode_local_port(SmpData node_info);

// NodeInfo: the GUID of that port; on a switch, of all of them.
Guid decode_port_guid(SmpData node_info);

// NodeDescription: the bytes before the first NUL, which may be all 64.
std::string decode_description(SmpData description);

// A SHARP aggregation node claims to be an adapter; its device ID or description gives it away.
// decode_node_info applies this, and it should be applied again once the description is known.
NodeType classify(const Node& node);

// False for the zeros that stand in for a PortInfo that never came.
bool has_port_state(SmpData port_info);

// PortInfo: a port without GUID or far end. `capability_info` is port 0's PortInfo on a switch,
// which also gives the LID, and `info` again on other nodes. `ext_info` is Mellanox's
// ExtendedPortInfo (0xFF90), or empty: without it FDR10 reads as QDR, which merge() allows for.
// A port that is down has no rate, and a LID that is not unicast reads as 0.
Port decode_port_info(uint8_t number, SmpData info, SmpData capability_info,
                      std::span<const uint8_t> ext_info = {});

// The bits of one set of widths and speeds, each as its own field of PortInfo has them.
struct RateBits {
  uint64_t width = 0, speed = 0, extended = 0, extended2 = 0, fdr10 = 0;
};
RateChoices decode_rate_bits(const RateBits& bits);

// From PortInfo's PortState.
PortState decode_port_state(uint64_t state);

// Sets a port's rates from the three sets that PortInfo gives.
void set_rates(Port& port, RateChoices active, RateChoices supported, RateChoices enabled);

}  // namespace perfmgr::discovery
