#pragma once

#include <deque>

#include "perfmgr/sweep/targets.h"
#include "perfmgr/sweep/throttle.h"
#include "perfmgr/sweep/transactions.h"

namespace perfmgr::sweep {

// The fast path: walks the plan and asks for each port's counters.
//
// A port whose device is not ready is queued on that device and the walk goes on, so no device
// holds up another. A queue outlives its sweep: the readings fall into whichever is open.
class CounterPoll {
 public:
  class Listener {
   public:
    // The port's reading is complete. It is for the listener to move it on from Asked.
    virtual void read(PortIndex port, Instant now) = 0;
    // The device has stopped answering, or its probe failed again.
    virtual void unanswered(DeviceIndex device) = 0;

   protected:
    ~Listener() = default;
  };

  CounterPoll(const Settings& settings, Targets& targets, Throttle& throttle, Listener& listener)
      : settings_(settings), targets_(targets), throttle_(throttle), listener_(listener) {}

  // Starts a walk that takes at least `spread`.
  void begin(Instant now, Instant::duration spread);
  void hurry() { spread_ = {}; }
  // No walk follows this one, so nothing is left for the next.
  void make_last() { twin_turns_ = 1; }
  void abandon_walk() { cursor_ = SIZE_MAX; }
  bool walked() const { return cursor_ >= 2 * targets_.plan().size(); }

  bool next_request(mad::Request& request, RequestTag& tag, Instant now, size_t probes_in_flight);
  void handle(const RequestTag& tag, mad::Result result, const mad::Mad& reply, Instant now);
  // When next_request may have something without any reply coming in.
  Instant wake_at() const;

  // Reads a port again in this sweep.
  void read_again(PortIndex port);
  // The port has no reading in this sweep.
  void fail(PortIndex port, Instant now);
  // Forgets all that was learnt from the device, and drops its readings in the open sweep.
  void reset(DeviceIndex device);
  // As reset, and leaves the device alone for a while that grows each time.
  void give_up(DeviceIndex device, Instant now);

  // For other requests to a device, which count against its cap.
  bool has_room(const Device& device) const;
  void address(Device& device, mad::Request& request, Instant now) const;
  void release(DeviceIndex device);

 private:
  bool next_from_plan(mad::Request& request, RequestTag& tag, Instant now);
  bool next_from(std::deque<DeviceIndex>& list, mad::Request& request, RequestTag& tag,
                 Instant now);
  Instant ready_at(PortIndex port) const;
  void ask(PortIndex port, mad::Request& request, RequestTag& tag, Instant now);
  void enqueue(PortIndex port, bool first = false);
  PortIndex dequeue(Device& device);
  void offer(DeviceIndex device);

  void take_capabilities(Device& device, const mad::Capabilities& capabilities, Instant now);
  void take_counters(const RequestTag& tag, mad::PmaData data, Instant now);
  void take_wide(PortIndex port, Instant now);
  void take_failure(const RequestTag& tag, mad::Result result, mad::PmaData data, Instant now);
  void miss(const RequestTag& tag, bool probe, Instant now);
  void retry(PortIndex port, unsigned most_tries, Instant now);
  void mark_silent(DeviceIndex device, Instant now);

  const Settings& settings_;
  Targets& targets_;
  Throttle& throttle_;
  Listener& listener_;

  size_t cursor_ = SIZE_MAX;  // twice the place in the plan, plus 1 for a pair's second port
  // Narrow twins that stand at 0 are read once in so many walks, each port in its turn.
  size_t twin_turns_ = 1;
  size_t walks_ = 0;
  Instant started_;
  Instant::duration spread_{};
  Instant cursor_waits_until_ = Instant::max();
  std::deque<DeviceIndex> ready_;
  std::deque<DeviceIndex> to_retry_;
  std::deque<DeviceIndex> to_probe_;
  std::deque<std::pair<Instant, DeviceIndex>> paused_;
};

}  // namespace perfmgr::sweep
