#pragma once

#include "perfmgr/health/hearing.h"

namespace perfmgr::health {

// Notes the sweep's ups and downs, judges the links that have dropped, and sums up each reboot
// that is over in one event.
void judge_drops(Hearing& hearing, std::span<const Sample* const> eventful);

// Whether the link is down, or went up or down in or just before a sample of that duration. Errors
// then come from link training, not from a fault.
bool is_settling(const Hearing& hearing, const Cable& cable, Milliseconds duration);

// Whether its latest ups and downs may well be those of a host or a switch restarting.
bool may_be_restarting(const Hearing& hearing, const Cable& cable);

}  // namespace perfmgr::health
