#pragma once

#include "base/thread_priority.h"
#include "perfmgr/http/gzip.h"
#include "perfmgr/http/listener.h"
#include "perfmgr/http/workers.h"
#include "perfmgr/reports/output.h"

namespace perfmgr::http {

// An answer that is being written, on a worker's thread. Its start is held back, so that an early
// failure can still be a refusal; the rest is streamed, compressed if the client takes that.
class Answer final : public reports::Output {
 public:
  // The time allowed counts from `asked`, less what is spent waiting for the client.
  Answer(const Request& request, Reply& reply, Instant asked, Milliseconds time_allowed,
         std::stop_token stop);

  // These may be changed until something is written.
  Head head;
  uint64_t size_limit = UINT64_MAX;
  Workers::StepAside step_aside = [] { return true; };
  mutable WorkLimiter limiter;
  Instant limited_until = Instant::max();

  // However slow the client. A download keeps SQLite from emptying its log, so it must end.
  Instant deadline() const { return asked_ + time_allowed_ + std::chrono::hours(1); }
  // Whether the client has gone, the server is stopping or the time is up. Call it often: this is
  // where an answer pauses for the sweep.
  bool cancelled() const;
  // Throws Refusal if it is cancelled().
  void check() const;

  // Calls check().
  void write(std::string_view text) override;
  // Exactly one of these ends it.
  void finish();
  void fail(const Head& refusal, std::string_view body);

 private:
  bool out_of_time() const;
  void wait_for_client();
  void send_pending(bool last);

  Reply& reply_;
  Instant asked_;
  Milliseconds time_allowed_;
  std::stop_token stop_;
  std::optional<Gzip> gzip_;
  std::string pending_;
  uint64_t size_ = 0;
  Instant::duration waited_{};
  bool begun_ = false;
  bool stepped_aside_ = false;
};

}  // namespace perfmgr::http
