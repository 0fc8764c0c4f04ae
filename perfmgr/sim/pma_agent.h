#pragma once

#include "perfmgr/sim/counter_bank.h"
#include "perfmgr/sim/fabric.h"
#include "perfmgr/sim/mad_bytes.h"

namespace perfmgr::sim {

// The true totals behind the swept counters that a reply carries.
struct TrueCounts {
  Index socket = kNone;
  Audit audit;
};

// The swept counters that have a 64-bit field.
CounterSet wide_counters(Hardware hardware);

// The performance management agent of every device.
class PmaAgent {
 public:
  PmaAgent(const Network& network, const CounterBank& bank) : network_(network), bank_(bank) {}

  // Answers a request that came in by the socket `arrival`. False if the agent stays silent.
  bool answer(const mad::Mad& request, const mad::Address& to, Index arrival,
              const ReplyFaults& faults, mad::Mad& reply, TrueCounts& truth) const;

 private:
  Status get(PmaAttribute attribute, uint8_t port_select, Index arrival, uint8_t* data,
             TrueCounts& truth) const;
  void put_counters(PmaAttribute attribute, Index socket, uint8_t* data, TrueCounts& truth) const;
  Status put_optional(PmaAttribute attribute, Index socket, uint8_t* data) const;
  void put_fec(Index socket, uint8_t* data) const;
  template <size_t Bytes>
  void put_run(Index socket, Counter first, size_t count, uint8_t* at) const;

  const Network& network_;
  const CounterBank& bank_;
};

}  // namespace perfmgr::sim
