#pragma once

#include "perfmgr/http/gzip.h"
#include "perfmgr/http/listener.h"
#include "perfmgr/reports/output.h"

namespace perfmgr::http {

// An answer in the making, on a worker's thread. Its start is held back, so that an early failure
// can still be a refusal; the rest is streamed, compressed if the client takes that.
class Answer final : public reports::Output {
 public:
  // The time allowed counts from `asked`.
  Answer(const Request& request, Reply& reply, Instant asked, Milliseconds time_allowed,
         std::stop_token stop);

  // May be changed until something is written.
  Head head;
  uint64_t size_limit = UINT64_MAX;
  Milliseconds patience{};  // how long after it was asked for it still gives way to the sweep

  Instant deadline() const { return asked_ + time_allowed_; }
  // Whether the client has gone or the server is stopping. Call it often: this is where an answer
  // pauses for the sweep.
  bool cancelled() const;
  // Throws Refusal if it is cancelled() or out of time.
  void check() const;

  // Calls check().
  void write(std::string_view text) override;
  // Exactly one of these ends it.
  void finish();
  void fail(const Head& refusal, std::string_view body);

 private:
  void send_pending(bool last);

  Reply& reply_;
  Instant asked_;
  Milliseconds time_allowed_;
  std::stop_token stop_;
  std::optional<Gzip> gzip_;
  std::string pending_;
  uint64_t size_ = 0;
  bool begun_ = false;
};

}  // namespace perfmgr::http
