#pragma once

#include <deque>
#include <unordered_map>
#include <utility>

#include "perfmgr/sweep/counter_poll.h"
#include "perfmgr/sweep/fabric_view.h"
#include "perfmgr/sweep/plausibility.h"
#include "perfmgr/sweep/smp_queue.h"

namespace perfmgr::sweep {

// What is read between sweeps: each device's tick, the details behind errors that grew, and the
// optional counters. Nothing announces these attributes, so each device is tried until it has
// refused one or ignored it twice.
class SidePolls {
 public:
  struct Growth {
    DetailSample sample;  // without its wall-clock time
    Instant instant;
  };

  SidePolls(const Settings& settings, Roster& roster, CounterPoll& poll, SmpQueue& smps,
            FabricView& view)
      : settings_(settings), roster_(roster), poll_(poll), smps_(smps), view_(view) {}

  // A port's reading has been accepted.
  void notice(PortIndex port, const Movement& movement);
  // The device has come back, perhaps as another.
  void forget(DeviceIndex device);
  // Once a sweep: renews its allowance, and takes the next share of the slow polls.
  void schedule();
  // Tells the view of new ticks, once every device has had its turn.
  void publish_ticks();

  bool next_request(pma::Request& request, Ticket& ticket, Instant now);
  void handle(const Ticket& ticket, pma::Result result, const pma::Mad& reply, Instant now);

  std::vector<Growth> take_growth() { return std::exchange(growth_, {}); }

 private:
  static constexpr std::array kAttributes{
      PmaAttribute::PortSamplesControl,     PmaAttribute::PortRcvErrorDetails,
      PmaAttribute::PortXmitDiscardDetails, PmaAttribute::PortExtendedSpeedsCounters,
      PmaAttribute::PortVlXmitWaitCounters, PmaAttribute::PortRcvConCtrl,
      PmaAttribute::PortXmitConCtrl};
  static size_t slot_of(PmaAttribute attribute);
  static uint64_t key_of(PortIndex port, PmaAttribute attribute);

  enum class Support : uint8_t { Untried, Trying, IgnoredOnce, Supported, Lacking };
  struct PortState {
    bool noticed = false;
    uint8_t waiting = 0;         // a bit for each attribute
    std::optional<bool> rs_fec;  // asked again after the link retrains
  };
  struct Last {
    std::optional<Instant> instant;
    std::vector<uint64_t> values;  // empty until first read
    bool rs_fec = false;
  };

  using Queue = std::deque<std::pair<PortIndex, PmaAttribute>>;

  bool next_from(Queue& queue, size_t most_in_flight, pma::Request& request, Ticket& ticket,
                 Instant now);
  Support& support(PortIndex port, PmaAttribute attribute);
  void want(PortIndex port, PmaAttribute attribute);
  void want_optional(PortIndex port);
  void want_ticks();
  void take_fec(PortIndex port, const pma::Mad& reply, Instant now);
  void take_details(PortIndex port, PmaAttribute attribute, const pma::Mad& reply, Instant now);

  const Settings& settings_;
  Roster& roster_;
  CounterPoll& poll_;
  SmpQueue& smps_;
  FabricView& view_;

  std::vector<std::array<Support, kAttributes.size()>> support_;  // for each device
  std::vector<PortState> ports_;
  std::unordered_map<uint64_t, Last> last_;
  Queue details_;  // apart, so that they never wait for a probe to time out
  Queue waiting_;
  size_t allowance_ = 0;
  size_t slow_share_ = 0;
  size_t in_flight_ = 0;
  double slow_credit_ = 0;
  PortIndex slow_cursor_ = 0;
  DeviceIndex tick_cursor_ = 0;
  std::vector<std::pair<Guid, uint8_t>> ticks_;
  std::vector<Growth> growth_;
};

}  // namespace perfmgr::sweep
