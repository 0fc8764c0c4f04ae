#pragma once

#include <deque>
#include <utility>

#include "perfmgr/sweep/counter_poll.h"
#include "perfmgr/sweep/fabric_view.h"
#include "perfmgr/sweep/result.h"

namespace perfmgr::sweep {

// What is read between sweeps: each device's tick, the details behind errors that grew, and the
// optional counters. Nothing announces these attributes, so each device is tried until it says
// that it lacks one, or fails to give it twice.
class SidePolls {
 public:
  SidePolls(const Settings& settings, Roster& roster, CounterPoll& poll, FabricView& view)
      : settings_(settings), roster_(roster), poll_(poll), view_(view) {}

  // A port's reading is about to be accepted.
  void notice(PortIndex port);
  // The device has come back, perhaps as another.
  void forget(DeviceIndex device);
  // Once a sweep: renews its allowance, and takes the next share of the slow polls.
  void schedule();
  // No sweep follows: takes all of the slow polls at once, as fast as the window allows.
  void schedule_all(Instant now);
  bool idle() const { return in_flight_ == 0 && details_.empty() && waiting_.empty(); }
  // Tells the view of new ticks, once every device has had its turn.
  void publish_ticks();

  bool next_request(mad::Request& request, Ticket& ticket, Instant now);
  void handle(const Ticket& ticket, mad::Result result, const mad::Mad& reply, Instant now);

  // What was read since the last call, without its wall-clock time. Nothing comes from a device
  // that has since been suspected of having moved.
  std::vector<SlowReading> take_reads();

 private:
  static constexpr std::array kAttributes{
      PmaAttribute::PortSamplesControl,     PmaAttribute::PortRcvErrorDetails,
      PmaAttribute::PortXmitDiscardDetails, PmaAttribute::PortExtendedSpeedsCounters,
      PmaAttribute::PortVlXmitWaitCounters, PmaAttribute::PortRcvConCtrl,
      PmaAttribute::PortXmitConCtrl};
  static size_t slot_of(PmaAttribute attribute);
  static uint8_t bit_of(PmaAttribute attribute) { return 1 << slot_of(attribute); }

  enum class Support : uint8_t { Untried, Trying, FailedOnce, Supported, Lacking };
  struct PortState {
    bool noticed = false;
    // A bit for each attribute.
    uint8_t waiting = 0;
    uint8_t left_zero = 0;  // its parent counters were 0 until it was last wanted
  };
  struct Read {
    SlowReading read;
    DeviceIndex device = 0;
    uint8_t epoch = 0;
  };

  using Queue = std::deque<std::pair<PortIndex, PmaAttribute>>;

  bool next_from(Queue& queue, size_t most_in_flight, mad::Request& request, Ticket& ticket,
                 Instant now);
  Support& support(PortIndex port, PmaAttribute attribute);
  void want(PortIndex port, PmaAttribute attribute);
  void want_optional(PortIndex port);
  void want_ticks();
  void give_up(PmaAttribute attribute);
  void take_tick(const Device& device, const mad::Mad& reply);
  void take_details(PortIndex port, PmaAttribute attribute, const mad::Mad& reply, Instant now);

  const Settings& settings_;
  Roster& roster_;
  CounterPoll& poll_;
  FabricView& view_;

  std::vector<std::array<Support, kAttributes.size()>> support_;  // for each device
  std::vector<PortState> ports_;
  Queue details_;  // apart, so that they never wait for a probe to time out
  Queue waiting_;
  size_t allowance_ = 0;
  size_t slow_share_ = 0;
  size_t in_flight_ = 0;
  size_t most_in_flight_ = 0;
  bool closing_ = false;
  uint8_t ever_given_ = 0;  // a bit for each attribute
  double slow_credit_ = 0;
  PortIndex slow_cursor_ = 0;
  DeviceIndex tick_cursor_ = 0;
  std::vector<std::pair<Guid, uint8_t>> ticks_;
  std::vector<Read> reads_;
};

}  // namespace perfmgr::sweep
