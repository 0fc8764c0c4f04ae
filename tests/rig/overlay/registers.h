#pragma once

#include "tests/rig/overlay/packet.h"

// NVIDIA's vendor class, which ibsim drops. The overlay knows only how registers are carried; their
// bytes come from registers.txt, which registers.py writes.
namespace rig::registers {

bool is_request(const Packet& packet);

// Turns ibsim's report of a dropped request into a reply, if the file has that LID.
void answer(const Packet& request, Packet& reply);

}  // namespace rig::registers
