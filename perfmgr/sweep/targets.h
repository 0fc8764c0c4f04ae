#pragma once

#include <unordered_map>
#include <vector>

#include "perfmgr/mad/attributes.h"
#include "perfmgr/sweep/plausibility.h"
#include "perfmgr/sweep/port_filter.h"

namespace perfmgr::sweep {

using DeviceIndex = uint32_t;
using PortIndex = uint32_t;
inline constexpr uint32_t kNone = UINT32_MAX;

// What answers at one LID: a switch, or one port of any other node.
struct Device {
  PortKey key;  // port 0 for a switch
  Lid lid{};    // 0 while it is not to be read
  uint8_t path_sl = 0;
  bool beside_manager = false;  // it is an adapter whose host has been seen to run a subnet manager
  Guid port_guid{};
  std::optional<mad::Address> redirection;
  std::optional<mad::Capabilities> capabilities;  // cut down to what the mode reads
  std::vector<PortIndex> ports;

  // Raised to void the answers to everything that is in flight.
  uint8_t epoch = 0;
  uint16_t in_flight = 0;
  Instant last_sent = Instant::min();
  Instant::duration latency{};

  // Ports that wait for their turn, linked through PolledPort::next_queued.
  PortIndex first_queued = kNone;
  PortIndex last_queued = kNone;
  bool listed = false;  // among the devices that have work
  bool paused = false;  // it said that it was busy, and is left alone briefly
  bool asking_capabilities = false;
  uint8_t refusals = 0;   // of PortCountersExtended, in a row
  uint8_t deferrals = 0;  // of ClassPortInfo, by being busy or redirecting

  uint8_t misses = 0;     // rounds of requests without an answer, in a row
  bool given_up = false;  // it is only probed, from time to time
  bool silent = false;    // it was given up, and has given no reading since
  uint8_t backoffs = 0;
  uint32_t failed_readings = 0;  // in a row
  Instant next_probe = Instant::min();

  // Another device may be answering at its LID, until a NodeInfo asked after this says otherwise.
  std::optional<Instant> unconfirmed_since;
  bool confirming = false;
  Instant confirmed = Instant::min();  // when the last NodeInfo that had its GUID was asked for
};

struct PolledPort {
  enum class State : uint8_t {
    Idle,
    Queued,  // behind its device's other ports
    Asked,
    Held,  // read, but waiting for its device's GUID to be confirmed
    Done,
  };

  DeviceIndex device = 0;
  PortIndex far_end = kNone;  // only while the link is up and both ends are read
  PortIndex next_queued = kNone;
  State state = State::Idle;
  bool wanted = false;
  bool up = false;
  uint8_t tries = 0;
  CounterSet counting_wide;    // those of kMayBeDead that have been seen to count in 64 bits
  float words_per_second = 0;  // the most that its link can carry; 0 if not known
  // How far the true moment of each reading may be from its instant.
  Instant::duration spread{}, last_spread{};
  Instant mismatch_allowed_until =
      Instant::min();                        // it disagreed with its far end, and was checked
  Instant over_rate_until = Instant::min();  // it outran its link, with the right GUID
  Movement movement;                         // from `last` to `reading`, once that is complete
  Reading reading;
  Reading last;  // verified; its instant is Instant::min() if an earlier run read it
};

// Ports that are read back to back: the ends of a link, or one port alone.
struct Pair {
  PortIndex first = kNone;
  PortIndex second = kNone;
};

// Every device and port that has ever been read. Indices never change, so requests can stay in
// flight while the topology does.
class Targets {
 public:
  std::vector<Device> devices;
  std::vector<PolledPort> ports;

  // Adds what is new, and marks what is wanted. Returns the devices whose LID changed.
  std::vector<DeviceIndex> update(const Topology& topology, const PortFilter& scope);

  // The wanted ports, ordered so that neighbours in it belong to different devices.
  const std::vector<Pair>& plan() const { return plan_; }
  size_t planned_ports() const { return planned_ports_; }

  PortIndex find_port(PortKey key) const;
  DeviceIndex find_device(PortKey key) const;

  // Ports that are on their way to a reading.
  size_t pending() const { return pending_; }
  void set_state(PolledPort& port, PolledPort::State state) {
    pending_ += size_t{is_pending(state)} - size_t{is_pending(port.state)};
    port.state = state;
  }

 private:
  static bool is_pending(PolledPort::State state) {
    return state != PolledPort::State::Idle && state != PolledPort::State::Done;
  }

  DeviceIndex add_device(PortKey key);
  void add_port(PortKey key, DeviceIndex device);

  std::unordered_map<PortKey, DeviceIndex> device_indices_;
  std::unordered_map<PortKey, PortIndex> port_indices_;
  std::vector<Pair> plan_;
  size_t planned_ports_ = 0;
  size_t pending_ = 0;
};

}  // namespace perfmgr::sweep
