#include "perfmgr/http/answer.h"

#include "base/right_of_way.h"
#include "base/units.h"

namespace perfmgr::http {
namespace {

constexpr size_t kPieceBytes = size_t{256} << 10;

}  // namespace

Answer::Answer(const Request& request, Reply& reply, Instant asked, Milliseconds time_allowed,
               std::stop_token stop)
    : reply_(reply), asked_(asked), time_allowed_(time_allowed), stop_(std::move(stop)) {
  if (request.accepts_gzip()) gzip_.emplace();
}

bool Answer::cancelled() const {
  if (std::chrono::steady_clock::now() < asked_ + patience) give_way();
  return stop_.stop_requested() || reply_.abandoned();
}

void Answer::check() const {
  if (cancelled()) throw Refusal(Status::Unavailable, "The request was cancelled.");
  if (std::chrono::steady_clock::now() >= deadline()) {
    throw Refusal(Status::TooCostly,
                  "The answer would take more than {}. Ask about fewer ports or a shorter period, "
                  "raise query-timeout, or use perfmgr-query.",
                  format_duration(time_allowed_));
  }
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
  begun_ ? reply_.cut_off() : reply_.send(refusal, body);
}

void Answer::send_pending(bool last) {
  if (!std::exchange(begun_, true)) {
    if (gzip_) head.headers.emplace_back("Content-Encoding", "gzip");
    if (last) return reply_.send(head, pending_);
    reply_.begin(head);
  }
  reply_.write(pending_, last, stop_);
  pending_.clear();
}

}  // namespace perfmgr::http
