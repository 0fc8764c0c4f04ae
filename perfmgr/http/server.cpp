#include "perfmgr/http/server.h"

#include <malloc.h>

#include "base/log.h"
#include "base/units.h"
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
bool is_probe(const Request& request) { return request.path == "/healthz"; }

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

// Each kind of request has its own workers, so that long queries cannot hold up a quick one, a
// scrape or a probe.
class Server::Router {
 public:
  Router(const Settings& settings, Recording recording, metrics::LiveStateSource live,
         const std::atomic<bool>* sweep_is_urgent, std::function<Milliseconds()> disk_hung_for)
      : limits_(settings.limits),
        recording_(std::move(recording)),
        live_(std::move(live)),
        sweep_is_urgent_(sweep_is_urgent),
        disk_hung_for_(std::move(disk_hung_for)),
        query_timeout_(limits_.query_timeout),
        access_(settings),
        listener_(settings.address, limits_) {
    listener_.start(
        [this](const Request& request, const std::shared_ptr<Reply>& reply) {
          try {
            admit(request);
            if (&workers_for(request) != &pages_) require_disk();
            enqueue(request, reply);
          } catch (const Refusal& refusal) {
            const auto [head, body] = explain(refusal, request);
            reply->send(head, body);
          }
        },
        [this] { require_disk(); });
  }

  ~Router() { listener_.stop(); }

  Address address() const { return listener_.address(); }

  void reconfigure(const Settings& settings) {
    Access access(settings);
    const std::lock_guard lock(access_mutex_);
    access_ = std::move(access);
    query_timeout_ = settings.limits.query_timeout;
    listener_.set_query_timeout(query_timeout_);
  }

 private:
  void admit(const Request& request) {
    const std::lock_guard lock(access_mutex_);
    access_.admit(request);
  }

  void require_disk() const {
    const Milliseconds waited = disk_hung_for_ ? disk_hung_for_() : Milliseconds();
    if (waited.count() == 0) return;
    throw Refusal(Status::Unavailable,
                  "The database's disk has not answered for {}, so nothing is being recorded.",
                  format_duration(waited));
  }

  Workers& workers_for(const Request& request) {
    if (is_query(request)) return is_quick_query(request) ? quick_queries_ : queries_;
    return is_scrape(request) ? scrapes_ : is_probe(request) ? probes_ : pages_;
  }

  void enqueue(const Request& request, const std::shared_ptr<Reply>& reply) {
    const Instant asked = std::chrono::steady_clock::now();
    const bool taken = workers_for(request).submit(
        [this, request, reply, asked](const std::stop_token& stop,
                                      const Workers::StepAside& step_aside) {
          Answer answer(request, *reply, asked, query_timeout_, stop);
          answer.step_aside = step_aside;
          respond(request, answer, asked);
        });
    if (!taken) {
      throw Refusal(Status::Unavailable, "Too many requests are waiting. Try again shortly.");
    }
  }

  void respond(const Request& request, Answer& answer, Instant asked) {
    const Instant started = std::chrono::steady_clock::now();
    if (is_query(request) || is_scrape(request)) answer.limiter = WorkLimiter(sweep_is_urgent_);
    if (const auto timeout = request.scrape_timeout()) answer.limited_until = asked + *timeout / 2;
    if (const std::optional<Refusal> refusal = attempt(request, answer)) {
      log::debug("{} was refused: {}", request.path, refusal->what());
      const auto [head, body] = explain(*refusal, request);
      answer.fail(head, body);
    }
    // A report on a large fabric leaves tens of megabytes that glibc would keep for this thread.
    // Trimming locks every thread's heap in turn, the sweep's too.
    if (is_query(request) && std::chrono::steady_clock::now() > started + kLongQuery &&
        !(sweep_is_urgent_ && *sweep_is_urgent_)) {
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
    } else if (is_probe(request)) {
      answer_healthz(recording_.database, live_ != nullptr, answer);
    } else {
      answer_page(request, answer);
    }
  }

  const Limits limits_;
  const Recording recording_;
  const metrics::LiveStateSource live_;
  const std::atomic<bool>* const sweep_is_urgent_;
  const std::function<Milliseconds()> disk_hung_for_;
  std::atomic<Milliseconds> query_timeout_;
  std::mutex access_mutex_;
  Access access_;
  Listener listener_;
  // Not SCHED_IDLE, which gets no answer out of a machine that is busy.
  Workers queries_{live_ ? 15 : 0, limits_.waiting_requests, limits_.slow_downloads};
  Workers scrapes_{10, limits_.waiting_requests, limits_.slow_downloads};
  // Every connection may wait for these, and as many again whose clients have gone.
  Workers quick_queries_{live_ ? 5 : 0, 2 * limits_.connections, limits_.slow_downloads};
  Workers probes_{0, 2 * limits_.connections, limits_.slow_downloads};
  Workers pages_{0, 2 * limits_.connections, limits_.slow_downloads};
};

Server::Server(const Settings& settings, const std::string& database, metrics::LiveStateSource live,
               const std::string& node_name_map, const std::atomic<bool>* sweep_is_urgent,
               std::function<Milliseconds()> disk_hung_for)
    : router_(std::make_unique<Router>(
          settings, Recording{database, node_name_map, settings.job_owners}, std::move(live),
          sweep_is_urgent, std::move(disk_hung_for))) {
  log::info("Listening on {}", url());
}

Server::~Server() = default;

void Server::reconfigure(const Settings& settings) { router_->reconfigure(settings); }

std::string Server::url() const { return fmt::format("http://{}/", to_string(router_->address())); }

}  // namespace perfmgr::http
