#pragma once

#include <span>
#include <vector>

#include "fabric/event.h"

namespace perfmgr::history {

// Puts one event in place of each burst: a switch that went or came back, with all that followed
// from that, or many events of one kind at about the same time. Its detail counts them by kind.
// Both lists are oldest first.
std::vector<Event> fold_bursts(std::span<const Event> events);

}  // namespace perfmgr::history
