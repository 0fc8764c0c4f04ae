#include "perfmgr/http/server.h"

#include <malloc.h>

#include "base/log.h"
#include "base/right_of_way.h"
#include "perfmgr/http/access.h"
#include "perfmgr/http/api.h"
#include "perfmgr/http/endpoints.h"
#include "perfmgr/http/workers.h"

namespace perfmgr::http {
namespace {

constexpr size_t kLongestReason = 300;
constexpr Milliseconds kLongQuery{50};

bool is_query(const Request& request) {
  return request.path == kApiPath || request.path.starts_with(std::string(kApiPath) + "/");
}

bool is_scrape(const Request& request) { return request.path == "/metrics"; }

// In the language that the client expects.
std::pair<Head, std::string> explain(const Refusal& refusal, const Request& request) {
  Head head = refusal.head();
  // Prometheus shows its operator the status line, and never the body.
  if (is_scrape(request)) head.reason = std::string_view(refusal.what()).substr(0, kLongestReason);
  if (!is_query(request)) return {head, std::string(refusal.what()) + "\n"};
  head.content_type = kJson;
  return {head, error_as_json(refusal.what())};
}

}  // namespace

// Each kind of request has its own workers, so that queries cannot starve a scrape or a probe.
class Server::Router {
 public:
  Router(const Settings& settings, Recording recording, metrics::LiveStateSource live)
      : limits_(settings.limits),
        recording_(std::move(recording)),
        live_(std::move(live)),
        access_(settings),
        listener_(settings.address, limits_) {
    listener_.start([this](const Request& request, const std::shared_ptr<Reply>& reply) {
      try {
        access_.admit(request);
        enqueue(request, reply);
      } catch (const Refusal& refusal) {
        const auto [head, body] = explain(refusal, request);
        reply->send(head, body);
      }
    });
  }

  ~Router() { listener_.stop(); }

  Address address() const { return listener_.address(); }

 private:
  void enqueue(const Request& request, const std::shared_ptr<Reply>& reply) {
    Workers& workers = is_query(request) ? queries_ : is_scrape(request) ? scrapes_ : rest_;
    const Instant asked = std::chrono::steady_clock::now();
    const bool taken = workers.submit([this, request, reply, asked](const std::stop_token& stop) {
      respond(request, *reply, asked, stop);
    });
    if (!taken) {
      throw Refusal(Status::Unavailable, "{} requests are waiting already. Try again shortly.",
                    limits_.waiting_requests);
    }
  }

  void respond(const Request& request, Reply& reply, Instant asked, const std::stop_token& stop) {
    Answer answer(request, reply, asked, limits_.query_timeout, stop);
    if (is_query(request) || is_scrape(request)) {
      answer.patience = request.scrape_timeout().value_or(2 * limits_.query_timeout) / 2;
    }
    if (const std::optional<Refusal> refusal = attempt(request, answer)) {
      log::debug("{} was refused: {}", request.path, refusal->what());
      const auto [head, body] = explain(*refusal, request);
      answer.fail(head, body);
    }
    // A report on a large fabric leaves tens of megabytes that glibc would keep for this thread.
    // Trimming locks every thread's heap in turn, the sweep's too.
    if (is_query(request) && std::chrono::steady_clock::now() > asked + kLongQuery) {
      give_way();
      malloc_trim(0);
    }
  }

  std::optional<Refusal> attempt(const Request& request, Answer& answer) {
    try {
      answer.check();
      route(request, answer);
      answer.finish();
      return std::nullopt;
    } catch (const Refusal& refusal) {
      return refusal;
    } catch (const UsageError& error) {
      return Refusal(Status::BadRequest, "{}", error.what());
    } catch (const std::exception& error) {
      return Refusal(Status::InternalError, "{}", error.what());
    }
  }

  void route(const Request& request, Answer& answer) {
    if (is_query(request)) {
      answer.size_limit = limits_.answer_bytes;
      answer_query(recording_, request, answer);
    } else if (is_scrape(request)) {
      answer_scrape(live_, recording_.database, request, answer);
    } else if (request.path == "/healthz") {
      answer_healthz(recording_.database, live_ != nullptr, answer);
    } else {
      answer_page(request, answer);
    }
  }

  const Limits limits_;
  const Recording recording_;
  const metrics::LiveStateSource live_;
  const Access access_;
  Listener listener_;
  // Not SCHED_IDLE, which gets no answer out of a machine that is busy.
  Workers queries_{2, live_ ? 15 : 0, limits_.waiting_requests};
  Workers scrapes_{2, 10, limits_.waiting_requests};
  Workers rest_{2, 0, limits_.waiting_requests};
};

Server::Server(const Settings& settings, const std::string& database, metrics::LiveStateSource live,
               const std::string& node_name_map)
    : router_(
          std::make_unique<Router>(settings, Recording{database, node_name_map}, std::move(live))) {
  log::info("Listening on {}", url());
}

Server::~Server() = default;

std::string Server::url() const { return fmt::format("http://{}/", to_string(router_->address())); }

}  // namespace perfmgr::http
