#pragma once

#include "fabric/event.h"
#include "perfmgr/history/cable_records.h"

// The past of one cable and of its ports, by serial numbers.
namespace perfmgr::history {

// A time that one module spent in one port.
struct Stay {
  PortKey port;
  std::string serial;  // empty if it is not known
  // From when it was first read there until another was. The first in a port may be older, and
  // counts from the start of the history.
  Period period;
  bool changed_at_start = false;
  bool present = false;
  // Of the link's worse end, within the question's period.
  BitErrors errors;
  std::optional<bool> marginal;  // none if no rate is known
  reports::Cell drops;
};

struct CableLife {
  // For each end of the cable, the ports that its module has been in, oldest first.
  std::vector<std::vector<Stay>> ends;
  // The other modules that its present ports have had, oldest first.
  std::vector<Stay> earlier_cables;
};

CableLife read_cable_life(Source& source, const CableRecord& cable, Period period);

// One fall of a link. The reasons are as each end gave them when it was next asked.
struct Drop {
  std::optional<Time> time;  // none if it was before the first reading, or went unseen
  PortKey port;
  std::string detail;
  std::optional<Time> read;
  std::string reason;
  std::string far_reason;
  std::optional<PortKey> blamed;
};

// Those of the link at the stay's port, oldest first.
std::vector<Drop> read_drops(Source& source, const Stay& stay, Period period);

}  // namespace perfmgr::history
