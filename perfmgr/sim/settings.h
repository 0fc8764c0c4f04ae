#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "base/time.h"
#include "fabric/identity.h"

namespace perfmgr::sim {

using Microseconds = std::chrono::microseconds;

enum class Hardware : uint8_t {
  Legacy,      // PortCounters only, without PortXmitWait
  NoIetf,      // four 64-bit traffic counters; the rest narrow
  Extended,    // eight 64-bit traffic counters; the rest narrow
  Modern,      // all 22 counters in 64 bits
  HostDriver,  // adapters as the mlx5 driver's agent answers, and Extended switches
  Typical,     // Modern switches and Extended adapters
  Mixed,       // one of the first five for each device
  ConnectX7,   // Modern, but adapters leave their 64-bit symbol errors and link downs at 0
};

enum class Workload : uint8_t {
  Silent,  // no counter moves but by a fault or a job that is started
  Idle,    // also a trickle of management packets
  JobMix,  // also an endless mix of jobs
};

enum class Routing : uint8_t { Static, Adaptive };

struct TrafficSettings {
  Workload workload = Workload::JobMix;
  Routing routing = Routing::Static;
  double load = 1;             // scales the mix's jobs; 4 congests a fabric heavily
  std::vector<Guid> reserved;  // the mix keeps off the hosts that have these adapters
  Milliseconds step{1000};     // how long rates hold; longer makes a long run cheaper
};

// What ports have counted before they are first read.
struct Wear {
  bool old_traffic = false;  // weeks of it, so 32-bit traffic counters are stuck
  double old_errors = 0;     // share of ports with errors that no longer grow
  bool stuck_adapter_wait = false;
  // As in large real fabrics: 3.5% of ports have a raw error rate above 1e-7 and a few are past
  // NVIDIA's limits, modules reach 69 C, and most firmware is not the newest.
  bool real_spread = false;
  // From HDR on, good links have up to 1e-6 raw bit errors, and fill fec_corrected_blocks in hours.
  bool raw_bit_errors = false;

  static constexpr Wear usual() { return {true, 0.1, true, false, true}; }
};

struct Settings {
  uint64_t seed = 1;
  Hardware hardware = Hardware::Typical;
  Microseconds service_time{20};    // for each MAD; a device serves one at a time
  Milliseconds activation_delay{};  // how long a link that comes up stays in Init
  TrafficSettings traffic;
  Wear wear;
  uint64_t m_key = 0;           // unless 0, SMPs with another key are ignored
  uint64_t vs_key = 0;          // requests of the vendor class with another key are ignored
  bool audit = true;            // keeps Fabric::first_read and last_read, at 360 bytes a port
  unsigned service_levels = 1;  // how many the routing uses, by a path's destination
};

enum class Redirect : uint8_t {
  None,
  ToQueuePair,  // another QP and Q_Key at the same LID, which answers
  Loop,         // which redirects again
  GidOnly,
};

// How a device answers NVIDIA's vendor class. Legacy hardware is always silent, and NoIetf
// announces no registers.
enum class Firmware : uint8_t {
  Current,
  Silent,
  Refuses,
  RefusesRegisters,  // though it announces them
  IgnoresMicrowatts,
  MeasuresNothing,  // its counters and sensors all read 0
};

// What goes wrong with requests. Numbers are the chance for each request.
struct ReplyFaults {
  double loss = 0;
  Milliseconds delay{};  // each reply takes up to this much longer
  // As above, but times the stalled share of the worst link on the way.
  double congestion_loss = 0;
  Milliseconds congestion_delay{};
  double late = 0;  // a timeout, and then the reply after all
  double duplicate = 0;
  double truncated = 0;
  double garbage = 0;   // random bytes, half the time with the request's transaction ID
  double nonsense = 0;  // a good header over random counters
  double busy = 0;
  double never_completes = 0;  // neither a reply nor a timeout
  // A timeout comes at once and whole, as from ibsim, rather than late and as a bare header.
  bool instant_timeouts = false;

  // These concern one class of MAD.
  bool silent_pma = false;
  bool lacks_optional = false;          // has nothing but ClassPortInfo and the port counters
  bool unsupported_is_silence = false;  // rather than an error status
  Redirect redirect = Redirect::None;
  Firmware firmware = Firmware::Current;
  bool glitch = false;       // the 64-bit PortRcvErrors reads 2^64 - 40
  bool needs_m_key = false;  // ignores every SMP, as when it has been given a key that we lack
};

}  // namespace perfmgr::sim
