#pragma once

#include <chrono>

#include "fabric/link_rate.h"

// How many bit errors a link may have. From EDR on, these are the limits that NVIDIA gives for its
// hardware. Slower links have the InfiniBand specification's 1e-12.
namespace perfmgr {

enum class Fec : uint8_t {
  Unknown,
  None,
  LowLatency,
  Standard,
  Retransmitting,  // either code, and the link sends again what that cannot correct (PLR)
};

enum class Medium : uint8_t { Unknown, Copper, Optical };

// The receiver's chip: 7 nm from Quantum-2 and ConnectX-7 on, and 16 nm before.
enum class Process : uint8_t { Unknown, Nm16, Nm7 };

// What the limits depend on.
struct LinkDesign {
  Speed speed = Speed::Unknown;
  Fec fec = Fec::Unknown;
  Medium medium = Medium::Unknown;
  Process process = Process::Unknown;
};

// In errors for each bit received.
struct BitErrorLimit {
  double warning = 0;
  double critical = 0;

  bool operator==(const BitErrorLimit&) const = default;
};

struct BitErrorLimits {
  BitErrorLimit raw;        // before FEC
  BitErrorLimit after_fec;  // also called effective: before any retransmission
  BitErrorLimit symbol;     // what is left, which applications feel
};

// The limits are for the mean over at least this long. Errors come in bursts.
inline constexpr std::chrono::minutes kBitErrorPeriod{125};

// An unknown FEC is taken to be the speed's usual one. An unknown medium or chip is taken to be the
// one that is allowed more raw errors.
BitErrorLimits bit_error_limits(const LinkDesign& link);

}  // namespace perfmgr
