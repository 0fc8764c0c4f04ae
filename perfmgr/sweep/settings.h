#pragma once

#include "fabric/sweep_record.h"

namespace perfmgr::sweep {

inline constexpr unsigned kLargestWindow = 4096;

// Groups of counters that are read in the background, from the devices that turn out to have them.
struct OptionalCounters {
  bool fec = true;
  bool vl_wait = false;
  bool congestion_control = false;
  Milliseconds interval{300'000};

  bool operator==(const OptionalCounters&) const = default;
};

// Groups of NVIDIA's registers, read at multiples of OptionalCounters::interval.
struct RegisterGroups {
  bool error_rates = true;
  bool histogram = true;
  bool modules = true;
  bool drops = true;
  bool devices = true;
  bool sensors = true;
  bool labels = true;

  static constexpr RegisterGroups none() {
    return {false, false, false, false, false, false, false};
  }
  bool operator==(const RegisterGroups&) const = default;
};

struct Settings {
  Mode mode = Mode::Profile;
  Milliseconds interval{10'000};
  // The kernel's receive queue for the port holds 512 MADs, and other programs share it.
  unsigned max_outstanding = 256;
  // A device answers one MAD at a time, and how many more it can hold is not documented.
  unsigned max_per_device = 4;
  unsigned max_smps = 4;
  unsigned max_mads_per_second = 0;  // 0 is no cap
  bool spread = false;               // over most of the interval, rather than at full speed
  Milliseconds timeout{200};         // doubles on each of the first two retries
  unsigned retries = 2;
  std::optional<uint8_t> sl;  // none takes it from the path records
  uint64_t m_key = 0;
  uint64_t vs_key = 0;  // of the vendor class
  OptionalCounters optional;
  RegisterGroups registers;
  bool routes = true;  // whether forwarding tables are read

  bool operator==(const Settings&) const = default;
};

}  // namespace perfmgr::sweep
