#pragma once

#include <set>
#include <unordered_map>

#include "fabric/cable_health.h"

// What the rules remember of the readings of modules, receivers and devices. Every port has some,
// so none of it is stored: store/equipment_loader.h works it out again from the history.
namespace perfmgr::health {

// The usual raw error rate of a cable's end: a geometric mean that forgets over about a week.
class UsualRate {
 public:
  void add(const BitErrors& errors, Milliseconds duration);
  // None until it is of kShortestPast.
  std::optional<double> get() const;

 private:
  float logarithm_ = 0;
  float seconds_ = 0;
};

// Follows the light on one lane, to tell a steady fall from noise and from a single step.
class LightTrend {
 public:
  // Ignores a reading that is older than the last fall.
  void add(Time time, double dbm);
  // How many dB it has lost, if it has kept falling and lost enough to matter.
  std::optional<double> steady_loss() const;

 private:
  uint32_t last_fall_ = 0;  // in minutes since 1970; 0 before the first reading
  int16_t start_ = 0;       // these two in hundredths of a dB
  int16_t lowest_ = 0;
  uint8_t falls_ = 0;
};

// One end of a cable.
struct EndMemory {
  uint64_t serial = 0;  // a hash of the last that was read here; 0 if none has been
  Time fitted;          // when that came here; the epoch if it may always have been
  Time module_read;     // when it was last seen here
  Time counts_from;     // errors from before are another cable's, or were accepted
  Fec fec = Fec::Unknown;
  Medium medium = Medium::Unknown;
  float last_rate = 0;  // raw, of the last reading
  UsualRate usual;
  BitErrors earlier;  // a whole kBitErrorPeriod, once there has been one
  BitErrors recent;   // since then
  ModuleLimits limits;
  std::array<LightTrend, kModuleLanes> light;

  // Forgets what was measured before that time, but not what the cable is.
  void start_afresh(Time time);
};

struct DeviceMemory {
  std::optional<double> temperature_limit;
  std::optional<Time> booted;
  Time uptime_read;
};

// Never 0.
uint64_t serial_hash(std::string_view serial);

struct EquipmentMemory {
  // A module that has given way to another in its port.
  struct Removed {
    PortKey port;
    UsualRate usual;
  };

  std::unordered_map<PortKey, EndMemory> ends;
  std::unordered_map<Guid, DeviceMemory> devices;
  // By serial hash. The ends of one cable, and the two ports of a twin module, often share one.
  std::set<std::pair<uint64_t, PortKey>> holders;
  std::unordered_multimap<uint64_t, Removed> removed;
};

}  // namespace perfmgr::health
