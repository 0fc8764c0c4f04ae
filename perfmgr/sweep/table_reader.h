#pragma once

#include <memory>

#include "fabric/forwarding.h"
#include "perfmgr/sweep/smp_queue.h"

namespace perfmgr::sweep {

inline constexpr size_t kLidsPerBlock = 64;

// One reading of a switch's forwarding table, or of some blocks of it.
struct TableQuery {
  Guid node{};
  // It is asked by LID, which the switches on the way forward in hardware. If that fails, as it
  // does where the routes are broken, it is asked by directed route.
  std::optional<Lid> lid;
  std::vector<uint8_t> hops;

  std::shared_ptr<const ForwardingTable> known;  // null if there is none
  uint16_t top = 0;                              // the highest LID that it forwarded then
  // These are read over what is known. Without them all are read.
  std::optional<std::vector<uint16_t>> blocks;
  bool reads_top = true;
};

struct TableAnswer {
  mad::Result result = mad::Result::Good;
  std::shared_ptr<const ForwardingTable> table;  // the query's `known` itself if nothing differs
  uint16_t top = 0;
  bool by_lid = false;
};

// Sends one SMP at a time. A table that differs is believed only if the GUID is right afterwards.
void read_table(SmpQueue& smps, TableQuery query, std::function<void(const TableAnswer&)> done);

}  // namespace perfmgr::sweep
