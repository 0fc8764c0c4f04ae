#pragma once

#include "perfmgr/mad/transport.h"
#include "perfmgr/sim/router.h"

// The subnet management agent of every device.
namespace perfmgr::sim {

// The socket by which a directed SMP enters its last device, or kNone if it is lost on the way.
Index follow_directed_route(const Network& network, const mad::Mad& request, Lid first_leg);

// Answers an SMP that came in by the socket `arrival`. False if the agent stays silent.
bool answer_smp(const Network& network, Router& router, uint64_t m_key, const mad::Mad& request,
                Index arrival, mad::Mad& reply);

}  // namespace perfmgr::sim
