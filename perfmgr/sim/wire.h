#pragma once

#include <queue>

#include "perfmgr/sim/pma_agent.h"
#include "perfmgr/sim/random.h"
#include "perfmgr/sim/traffic.h"
#include "perfmgr/sim/vendor/vendor_agent.h"

namespace perfmgr::sim {

// The way from the local port to the agents and back, with all that can go wrong on it. A reply
// holds the counters of the moment when its request was sent.
class Wire {
 public:
  // What is kept about each device's agents.
  struct DeviceState {
    Instant free_at;
    RequestCounts requests;
    std::unique_ptr<ReplyFaults> faults;
  };
  struct Reads {
    Audit first;
    Audit last;
  };

  Wire(const Network& network, const CounterBank& bank, Traffic& traffic, VendorAgent& vendor,
       const Settings& settings);

  ReplyFaults faults;
  RequestCounts requests;
  std::array<uint64_t, 256> requests_by_attribute{};
  std::vector<DeviceState> device_states;  // for each device
  std::vector<Reads> reads;                // for each socket, with Settings::audit

  // To be called when the network has gained devices.
  void grow();

  void send(const mad::Mad& request, const mad::Address& to, Milliseconds timeout, Instant now);
  // False if nothing is due.
  bool deliver(mad::Incoming& into, Instant now);
  Instant next_due() const { return queue_.empty() ? Instant::max() : queue_.top().due; }
  void drop_everything();

 private:
  // A reply or a timeout on its way to the sender.
  struct Completion {
    mad::Incoming incoming;  // of length 0 for a request that just fades away
    Index device = kNone;
    bool ends_request = false;
    TrueCounts truth;
  };
  struct Queued {
    Instant due;
    uint32_t order;
    uint32_t completion;

    bool operator>(const Queued& other) const {
      return due != other.due ? due > other.due : order > other.order;
    }
  };
  struct Request {
    const mad::Mad& mad;
    const mad::Address& to;
    Index arrival;
    Index device;
    const ReplyFaults& faults;
    Instant sent;
    Instant expiry;
  };

  Index find_arrival(const mad::Mad& request, const mad::Address& to) const;
  void count(const Request& request);
  static bool admits(const Request& request);
  double congestion(const Request& request) const;
  bool answer(const Request& request, Completion& completion);
  Instant reply_time(const Request& request, double congestion);
  void enqueue_reply(const Request& request, uint32_t completion, Instant due);
  bool spoil(const Request& request, Completion& completion);
  void enqueue_timeout(const Request& request, bool reported);
  uint32_t new_completion(Index device);
  void enqueue(uint32_t completion, Instant due);
  void count_completion(const Completion& completion);

  const Network& network_;
  Traffic& traffic_;
  const Settings& settings_;
  PmaAgent pma_;
  VendorAgent& vendor_;
  Random random_;
  std::vector<Completion> completions_;
  std::vector<uint32_t> spare_completions_;
  std::priority_queue<Queued, std::vector<Queued>, std::greater<>> queue_;
  uint32_t enqueued_ = 0;
};

}  // namespace perfmgr::sim
