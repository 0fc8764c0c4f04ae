#pragma once

#include <optional>
#include <vector>

#include "fabric/sample.h"
#include "fabric/slow_reading.h"
#include "perfmgr/mad/mad.h"

// Decodes the data of PerfMgt replies.
namespace perfmgr::mad {

// What a device's ClassPortInfo announces.
struct Capabilities {
  CounterSet narrow;  // to take from PortCounters
  CounterSet wide;    // to take from PortCountersExtended
  bool rs_fec = false;
  // False for the agent in the mlx5 host driver, which answers any attribute with PortCounters.
  bool optional_attributes = true;

  // For a device that announces PortCountersExtended and then refuses it.
  Capabilities without_extended() const;
  // The fewest counters that cover the errors: they take one MAD on any hardware.
  Capabilities for_errors() const;
  bool operator==(const Capabilities&) const = default;
};

Capabilities decode_capabilities(PmaData class_port_info);

// Where a redirection points. None if it gives only a GID, which takes a path query to follow.
std::optional<Address> decode_redirection(PmaData class_port_info);

// Adds these counters of a PortCounters or PortCountersExtended to a reading.
void decode_counters(PmaAttribute attribute, PmaData data, CounterSet counters, Reading& reading);

uint8_t decode_tick(PmaData port_samples_control);

// The LID of the subnet manager in charge.
Lid decode_manager_lid(SmpData port_info);

// The layout of PortExtendedSpeedsCounters under Reed-Solomon FEC. The other is 0.
inline constexpr uint8_t kRsFecLayout = 1;

// Every counter of one of the attributes that are read off the fast path. `may_be_rs_fec` is what
// the device announces. The subject and times are left to the caller.
SlowReading decode_details(PmaAttribute attribute, PmaData data, bool may_be_rs_fec);

}  // namespace perfmgr::mad
