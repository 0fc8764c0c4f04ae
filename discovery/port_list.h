#pragma once

#include <functional>
#include <string_view>

#include "discovery/dump_records.h"

// The output of ibnetdiscover -p, which has a line for each port.
namespace perfmgr::discovery {

// Gives the records that a full dump of the same fabric would have, as for_each_record does. None
// if the text has no such lines.
//
// The list has an adapter's port GUID alone. That stands for its node GUID too, as it does on
// ConnectX-4 and later, unless the lines that -s adds show the true one.
void for_each_port_record(std::string_view text, size_t& line,
                          const std::function<void(DumpRecord)>& visit);

}  // namespace perfmgr::discovery
