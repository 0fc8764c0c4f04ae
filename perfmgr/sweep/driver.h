#pragma once

#include <optional>

#include "perfmgr/mad/clock.h"
#include "perfmgr/sweep/sweeper.h"

namespace perfmgr::sweep {

// Runs a sweeper on a transport and a clock, one sweep in each interval. For one thread.
class Driver {
 public:
  Driver(Sweeper& sweeper, mad::MadTransport& transport, Clock& clock)
      : sweeper_(sweeper), transport_(transport), clock_(clock) {}

  // Works until a sweep closes or `limit` passes.
  std::optional<Result> run_until(Instant limit, const std::stop_token& stop = {});
  Result run_sweep() { return *run_until(Instant::max()); }

  bool sweeping() const { return sweeping_; }
  Milliseconds until_next_sweep() const;
  // Starts the next sweep as soon as none is open.
  void sweep_now() { last_start_.reset(); }
  // The next sweep is the last, so it waits for every port and for the background queries.
  void make_next_last() { last_ = true; }

 private:
  Instant next_start() const;
  void begin(Instant now);
  void lose_port(std::string problem, Instant now);
  Instant send_requests(Instant now);
  void wait(Instant deadline, const std::stop_token& stop);
  bool receive(Instant deadline);
  Result close(Instant now, const std::stop_token& stop);
  void finish_background_queries(Result& result, const std::stop_token& stop);
  void check_local_port(Instant now);
  void follow_wall_clock();

  Sweeper& sweeper_;
  mad::MadTransport& transport_;
  Clock& clock_;

  bool sweeping_ = false;
  bool last_ = false;
  std::optional<Instant> last_start_;  // as scheduled
  std::string port_problem_;
  std::optional<Time> epoch_;
  std::vector<Event> events_;
  mad::Request request_{};
  mad::Incoming incoming_{};
};

}  // namespace perfmgr::sweep
