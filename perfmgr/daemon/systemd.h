#pragma once

#include <string_view>

namespace perfmgr::daemon {

// Sends a state such as "READY=1" as sd_notify(3) does, if systemd started the program.
// libsystemd is too large, and changes too much between distributions, to link for one datagram.
void notify_systemd(std::string_view state);

}  // namespace perfmgr::daemon
