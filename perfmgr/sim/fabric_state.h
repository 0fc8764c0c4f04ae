#pragma once

#include <map>
#include <mutex>

#include "perfmgr/sim/wire.h"

namespace perfmgr::sim {

struct Fabric::State {
  struct BadCable {
    double bit_error_rate = 0;
    uint64_t edition = 0;  // tells a scheduled burst that the rate has been set again since
  };

  State(const Topology& topology, Clock& clock, const Settings& settings);

  Clock& clock;
  const Settings settings;
  const Instant started;
  const Time started_wall;
  Instant now;

  // Held to read what follows on another thread, and so to change it on this one.
  std::mutex scan_mutex;
  Network network;
  bool local_device_present = true;
  double scan_loss = 0;
  Random scan_random;

  CounterBank bank;
  Traffic traffic;
  Equipment equipment;
  VendorAgent vendor_agent;
  Wire wire;
  bool local_device_open = true;
  std::function<void(const mad::Mad&, const mad::Address&)> observer;
  std::unordered_map<Index, BadCable> bad_cables;
  std::map<Index, double> retransmission_rates;
  Random cable_random;

  Time wall() const { return started_wall + std::chrono::floor<Milliseconds>(now - started); }
  // Brings traffic and scheduled actions up to the clock.
  void advance();
  void after(Instant::duration delay, std::function<void()> action);
  void schedule(Instant due, std::function<void()> action);

  // Runs `edit` on the network, and has everything else follow.
  void change(const std::function<void()>& edit);
  // These three are for use within a change.
  void update_link(Index socket);
  void unplug(Index socket);
  void plug(Index one, Index other);

  void schedule_bit_errors(Index receiver, uint64_t edition);
  void count_bit_errors(Index receiver, uint64_t errors);
  void schedule_retransmissions();

 private:
  void wear_counters();
  void move_to(Instant instant);

  std::multimap<Instant, std::function<void()>> actions_;
  Instant step_ends_;
  bool advancing_ = false;
};

}  // namespace perfmgr::sim
