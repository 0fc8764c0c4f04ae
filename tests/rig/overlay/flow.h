#pragma once

#include <cstdint>

namespace rig {

uint64_t mix(uint64_t x);

// One direction of one link. A link runs one job after another: 45% of them leave it quiet,
// 35% load it steadily and 20% in bursts. The rate changes every tick.
class Flow {
 public:
  struct Totals {
    uint64_t words, packets, multicast, wait, symbol, rcv_errors, discards;
  };

  // `faulty` is the chance that its errors grow.
  Flow(uint64_t link, uint64_t side, double gbps, double faulty);

  Totals at(double seconds);

 private:
  Totals plus(double part) const;
  double load(uint64_t job) const;
  Totals step() const;

  uint64_t link_, id_;
  double line_words_;
  uint64_t job_ticks_;
  double symbol_rate_;
  uint64_t tick_ = 0;
  Totals done_{}, step_{};
};

}  // namespace rig
