#pragma once

namespace perfmgr::discovery {

// libibnetdisc ends a scan by grouping nodes into chassis, which nothing here uses. That takes time
// in the square of the number of system GUIDs, 40% of a scan of 10,000 hosts, and has no switch.
//
// After this call libibmad's mad_get_field64 reads every system GUID as 0, and the library leaves
// such nodes ungrouped. For the scanning child alone, whose own decoder reads the bytes directly.
//
// Where the dynamic linker does not let this program stand in for that function, or the library
// stops calling it, scans are slower and nothing else changes.
void skip_chassis_grouping();

}  // namespace perfmgr::discovery
