#pragma once

#include <array>
#include <memory>
#include <vector>

#include "fabric/ledger.h"
#include "perfmgr/sim/network.h"

namespace perfmgr::sim {

// What crosses one direction of a link in one step of the traffic model.
struct Passage {
  double unicast = 0;  // packets
  double words_per_packet = 0;
  double multicast = 0;
};

// Every port's counters. Within a step, traffic and waiting grow evenly.
class CounterBank {
 public:
  // Of a management packet, which is all that multicast ones are.
  static constexpr uint64_t kMadWords = 72;

  void grow_to(size_t sockets);

  // How much of the step has passed, from 0 to 1.
  void set_progress(double share) { progress_ = share; }
  // How long the simulation has run.
  void set_age(double seconds) { age_ = seconds; }
  // FEC corrects so many blocks in each second of that.
  void set_corrections(Index socket, double per_second) {
    meters_[socket].corrections = per_second;
  }
  // Books what the socket has counted so far in this step, and sets what a whole step adds.
  // Before the step is over, only nothing may be set.
  void set_pace(Index socket, const Passage& out, const Passage& in, double wait_ticks);

  void add(Index socket, Counter counter, uint64_t count);
  void fill(Index socket, Counter counter, bool wide, uint64_t room);
  void clear(Index socket, Counter counter);
  void restore(Index socket, const Tally& tally);
  // Traffic from before the simulation.
  void add_past_traffic(Index socket, uint64_t packets_out, uint64_t packets_in);

  Counts totals(Index socket) const;
  uint64_t total(Index socket, Counter counter) const;
  // What is left of the totals since they were cleared. Narrow fields have yet to cap it.
  Counts since_cleared(Index socket, const Counts& totals) const;
  uint64_t since_cleared(Index socket, Counter counter) const;

 private:
  struct Direction {
    uint64_t words = 0;
    uint64_t unicast = 0;
    uint64_t multicast = 0;
    Passage pace;

    Direction after(double progress, const Passage& next = {}) const;
  };
  struct Meter {
    Direction out;
    Direction in;
    uint64_t wait = 0;
    double wait_pace = 0;
    double corrections = 0;
  };
  // Most ports never need one.
  struct Adjustment {
    std::array<uint64_t, kCounterCount> added{};
    std::array<uint64_t, kCounterCount> cleared{};
    CounterSet near_64_bits;  // these stick rather than wrap
  };

  Adjustment& adjustment(Index socket);

  std::vector<Meter> meters_;
  std::vector<std::unique_ptr<Adjustment>> adjustments_;
  double progress_ = 0;
  double age_ = 0;
};

// The width of a counter's field in PortCounters or its detail attribute; 0 if it has none.
unsigned narrow_bits(Counter counter);

}  // namespace perfmgr::sim
