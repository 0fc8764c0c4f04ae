#pragma once

#include "perfmgr/sim/mad_bytes.h"
#include "perfmgr/sim/network.h"

// What a subnet manager answers itself. Both return false where none runs, or it is not to answer.
namespace perfmgr::sim {

inline constexpr uint8_t kAdministrationClass = 0x03;
inline constexpr uint16_t kSmInfo = 0x20;

bool put_sm_info(const Network& network, Index arrival, uint8_t* data);

// Path records alone. A path's service level is its destination's LID modulo `service_levels`.
bool answer_administration(const Network& network, unsigned service_levels, const mad::Mad& request,
                           Index arrival, mad::Mad& reply);

}  // namespace perfmgr::sim
