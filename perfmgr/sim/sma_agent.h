#pragma once

#include "perfmgr/pma/transport.h"
#include "perfmgr/sim/network.h"

// The subnet management agent of every device.
namespace perfmgr::sim {

// The socket by which a directed SMP enters its last device, or kNone if it is lost on the way.
Index follow_directed_route(const Network& network, const pma::Mad& request, Lid first_leg);

// Answers an SMP that came in by the socket `arrival`. False if the agent stays silent.
bool answer_smp(const Network& network, uint64_t m_key, const pma::Mad& request, Index arrival,
                pma::Mad& reply);

}  // namespace perfmgr::sim
