#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <string>

// The overlay is preloaded into ibsim. ibsim still routes every MAD and applies its console's
// faults; the overlay rewrites the answers of the PerfMgt class so that ports carry traffic, have a
// chosen hardware generation and take time to answer. It shares no code with the product.
namespace rig {

using Clock = std::chrono::steady_clock;

// One datagram between ibsim and its client library.
struct Packet {
  uint32_t dlid, slid, dqp, sqp, status;
  uint64_t length;
  uint8_t mad[256];

  uint8_t method() const { return mad[3]; }
  uint16_t attribute() const { return mad[16] << 8 | mad[17]; }
  uint8_t port_select() const { return mad[65]; }
  bool has_error_status() const { return mad[4] || mad[5]; }
};

// ibsim's client library drops the last bytes of every MAD, where the 64-bit PortXmitWait lies.
// They travel in the header's reserved bytes, and the overlay, preloaded into the client too, puts
// them back.
constexpr int kTailSize = 32, kTailAt = 256 - kTailSize, kReservedAt = 24;

// fabric.py sets them all.
inline std::string setting(const std::string& name) { return getenv(("RIG_" + name).c_str()); }

}  // namespace rig
