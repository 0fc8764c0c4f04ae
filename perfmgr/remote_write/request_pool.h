#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

#include "perfmgr/metrics/live_state.h"
#include "perfmgr/remote_write/settings.h"
#include "perfmgr/remote_write/write_request.h"

namespace perfmgr::remote_write {

// The niceness of remote write's threads.
inline constexpr int kNiceness = 10;

// Posts requests, a few at a time, each until the receiver takes it or refuses it for good.
// Requests that are under way together must not share a series.
class RequestPool {
 public:
  explicit RequestPool(const Settings& settings);

  // Waits for room. Returns false if stopped.
  bool send(WriteRequest request, const std::stop_token& stop);
  // Waits until every request has ended. Returns false if stopped.
  bool drain(const std::stop_token& stop);

  // Posts on the caller's thread, ahead of those that wait, and returns once the request has ended.
  void deliver(http_client::Client& client, const WriteRequest& request,
               const std::stop_token& stop);
  // Counts a request as refused, without sending it.
  void drop(const WriteRequest& request);

  // All but `sent_until`.
  metrics::RemoteWriteTotals totals() const;
  // How many requests the receiver has taken, refused or throttled. It stands still in an outage.
  uint64_t answers() const { return answers_; }
  // Why the latest request that failed did so; empty if none has since clear_problem().
  std::string last_problem() const;
  void clear_problem();

 private:
  void work(const std::stop_token& stop);
  // Returns false if the request is too large.
  bool post(http_client::Client& client, const WriteRequest& request, const std::stop_token& stop);
  bool is_receiver(http_client::Client& client, const std::stop_token& stop) const;
  // Counts and logs a response. `refused` says that the fault is in the samples.
  void account(const http_client::Response& response, bool refused, size_t samples);

  const http_client::Endpoint endpoint_;
  std::vector<std::string> headers_;
  std::atomic<uint64_t> answers_ = 0;
  std::atomic<size_t> most_samples_ = SIZE_MAX;  // in one request, as 413 answers have shown

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<WriteRequest> waiting_;
  size_t unfinished_ = 0;
  metrics::RemoteWriteTotals totals_;
  std::string last_problem_;
  bool failing_ = false;
  Instant quiet_until_;
  std::vector<std::jthread> threads_;
};

}  // namespace perfmgr::remote_write
