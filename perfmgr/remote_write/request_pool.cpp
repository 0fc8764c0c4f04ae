#include "perfmgr/remote_write/request_pool.h"

#include <snappy.h>

#include <utility>

#include "base/log.h"
#include "base/thread_priority.h"
#include "base/version.h"

namespace perfmgr::remote_write {
namespace {

constexpr size_t kRequestsInFlight = 4;
constexpr int kTooLarge = 413;
constexpr Milliseconds kFirstPause{100};
constexpr Milliseconds kLongestPause{5'000};
constexpr Milliseconds kLongestRetryAfter{300'000};
constexpr std::chrono::minutes kBetweenComplaints{1};

// The protocol retries 5xx and 429, and drops a request for any other 4xx. But a redirect, 401,
// 403, 404, 405, 407 or 408 is about the URL, the credentials or the network and not about the
// samples, so those are kept until someone mends it. So is a single sample that is too large.
bool may_be_about_samples(int status) {
  return status == 400 || status == 402 || status == 406 ||
         (status > 408 && status < 500 && status != 429 && status != kTooLarge);
}

std::string compressed(std::string_view bytes) {
  std::string body;
  snappy::Compress(bytes.data(), bytes.size(), &body);
  return body;
}

}  // namespace

RequestPool::RequestPool(const Settings& settings)
    : endpoint_(settings.endpoint),
      headers_{"Content-Encoding: snappy", "Content-Type: application/x-protobuf",
               fmt::format("User-Agent: perfmgr/{}", version()),
               "X-Prometheus-Remote-Write-Version: 0.1.0"} {
  if (!settings.tenant.empty()) {
    headers_.push_back("X-Scope-OrgID: " + settings.tenant);
    headers_.push_back("THANOS-TENANT: " + settings.tenant);
  }
  for (size_t i = 0; i < kRequestsInFlight; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
}

bool RequestPool::send(WriteRequest request, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait(lock, stop, [&] { return unfinished_ <= kRequestsInFlight; })) return false;
  waiting_.push_back(std::move(request));
  ++unfinished_;
  changed_.notify_all();
  return !stop.stop_requested();
}

bool RequestPool::drain(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  return changed_.wait(lock, stop, [&] { return unfinished_ == 0; });
}

metrics::RemoteWriteTotals RequestPool::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

std::string RequestPool::last_problem() const {
  const std::lock_guard lock(mutex_);
  return last_problem_;
}

void RequestPool::clear_problem() {
  const std::lock_guard lock(mutex_);
  last_problem_.clear();
}

void RequestPool::drop(const WriteRequest& request) {
  const std::lock_guard lock(mutex_);
  totals_.samples_refused += request.samples;
}

void RequestPool::work(const std::stop_token& stop) {
  lower_thread_priority(kNiceness);
  http_client::Client client(endpoint_);
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !waiting_.empty(); })) {
    const WriteRequest request = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    deliver(client, request, stop);
    lock.lock();
    if (stop.stop_requested()) return;
    --unfinished_;
    changed_.notify_all();
  }
}

void RequestPool::deliver(http_client::Client& client, const WriteRequest& request,
                          const std::stop_token& stop) {
  if (stop.stop_requested() || (request.samples <= most_samples_ && post(client, request, stop)))
    return;
  for (const WriteRequest& half : request.split()) deliver(client, half, stop);
}

bool RequestPool::post(http_client::Client& client, const WriteRequest& request,
                       const std::stop_token& stop) {
  const std::string body = compressed(request.bytes);
  for (Milliseconds pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    const http_client::Response response = client.post(body, headers_, stop);
    if (response.status == kTooLarge) {
      // If one sample is too much, size is not the trouble, and later requests should stay whole.
      most_samples_ = request.samples > 1 ? (request.samples + 1) / 2 : SIZE_MAX;
      if (request.samples > 1) return false;
    }
    const bool refused = may_be_about_samples(response.status) && is_receiver(client, stop);
    if (stop.stop_requested()) return true;
    answers_ += response.accepted() || refused || response.status == 429;
    account(response, refused, request.samples);
    if (response.accepted() || refused) return true;
    const Milliseconds wait =
        std::clamp(response.retry_after.value_or(pause), pause, kLongestRetryAfter);
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, wait, [] { return false; });
  }
}

// VictoriaMetrics answers a mistyped path with 400, but then refuses even an empty request.
bool RequestPool::is_receiver(http_client::Client& client, const std::stop_token& stop) const {
  return totals().samples_sent > 0 || client.post(compressed(""), headers_, stop).accepted();
}

void RequestPool::account(const http_client::Response& response, bool refused, size_t samples) {
  const std::string origin = http_client::origin_of(endpoint_.url);
  const std::lock_guard lock(mutex_);
  if (response.accepted()) {
    totals_.samples_sent += samples;
    if (std::exchange(failing_, false)) log::info("Remote write to {} works again.", origin);
    return;
  }
  last_problem_ = response.problem;
  const bool retry = !refused;
  totals_.retries += retry;
  totals_.samples_refused += retry ? 0 : samples;
  const Instant now = std::chrono::steady_clock::now();
  if (now >= quiet_until_) {
    quiet_until_ = now + kBetweenComplaints;
    failing_ = retry;
    log::warning("Remote write to {}: {}. {}", origin, response.problem,
                 retry ? "The samples wait in the database, and it keeps trying."
                       : "That request is dropped; later samples carry its counts.");
  }
}

}  // namespace perfmgr::remote_write
