#include "perfmgr/http/answer.h"

#include "base/units.h"

namespace perfmgr::http {
namespace {

constexpr size_t kPieceBytes = size_t{256} << 10;
// In all, before a client counts as slow, and before one for which there is no room is cut off.
constexpr Milliseconds kSlowClient{200};
constexpr Milliseconds kLongestWaitOfWorker{2000};

}  // namespace

Answer::Answer(const Request& request, Reply& reply, Instant asked, Milliseconds time_allowed,
               std::stop_token stop)
    : reply_(reply), asked_(asked), time_allowed_(time_allowed), stop_(std::move(stop)) {
  if (request.accepts_gzip()) gzip_.emplace();
}

bool Answer::out_of_time() const {
  return std::chrono::steady_clock::now() >= std::min(asked_ + time_allowed_ + waited_, deadline());
}

bool Answer::cancelled() const {
  if (std::chrono::steady_clock::now() < limited_until) limiter.pause_if_needed();
  return stop_.stop_requested() || reply_.abandoned() || out_of_time();
}

void Answer::check() const {
  if (!cancelled()) return;
  if (out_of_time()) {
    throw Refusal(Status::TooCostly,
                  "The answer would take more than {}. Ask about fewer ports or a shorter period, "
                  "raise query-timeout, or use perfmgr-query.",
                  format_duration(time_allowed_));
  }
  throw Refusal(Status::Unavailable, "The request was cancelled.");
}

void Answer::write(std::string_view text) {
  check();
  size_ += text.size();
  if (size_ > size_limit) {
    throw Refusal(Status::TooCostly,
                  "The answer is over {}. Ask about fewer ports or a shorter period, or use "
                  "perfmgr-query.",
                  format_quantity(double(size_limit), "B"));
  }
  if (gzip_) {
    gzip_->compress(text, false, pending_);
  } else {
    pending_ += text;
  }
  if (pending_.size() >= kPieceBytes) send_pending(false);
}

void Answer::finish() {
  if (gzip_) gzip_->compress({}, true, pending_);
  send_pending(true);
}

void Answer::fail(const Head& refusal, std::string_view body) {
  begun_ ? reply_.cut_off() : reply_.send(refusal, std::string(body));
}

void Answer::wait_for_client() {
  for (bool ready = false; !ready;) {
    const Instant before = std::chrono::steady_clock::now();
    ready = reply_.wait_until_sent(kSlowClient, stop_);
    waited_ += std::chrono::steady_clock::now() - before;
    check();
    if (stepped_aside_ || waited_ < kSlowClient) continue;
    stepped_aside_ = step_aside();
    if (!stepped_aside_ && waited_ > kLongestWaitOfWorker) {
      throw Refusal(Status::Unavailable, "Too many slow downloads are under way.");
    }
  }
}

void Answer::send_pending(bool last) {
  if (!std::exchange(begun_, true)) {
    if (gzip_) head.headers.emplace_back("Content-Encoding", "gzip");
    if (last) return reply_.send(head, std::move(pending_));
    return reply_.begin(head, std::exchange(pending_, {}));
  }
  wait_for_client();
  reply_.write(std::exchange(pending_, {}), last);
}

}  // namespace perfmgr::http
