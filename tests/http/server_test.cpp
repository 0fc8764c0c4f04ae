#include "perfmgr/http/server.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <future>
#include <list>
#include <semaphore>

#include "base/descriptor.h"
#include "perfmgr/http/answer.h"
#include "tests/support/catch.h"
#include "tests/support/small_recording.h"

namespace perfmgr::http {
namespace {

uint16_t port_of(const Server& server) {
  const std::string url = server.url();
  return std::stoi(url.substr(url.rfind(':') + 1));
}

std::string get(const std::string& target) {
  return "GET " + target + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
}

class Client {
 public:
  Client(uint16_t port, const std::string& request) : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    REQUIRE(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) ==
            0);
    send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL);
  }

  // Until the server closes the connection.
  std::string read_all() {
    std::string text;
    std::array<char, 4096> piece{};
    for (ssize_t size; (size = recv(socket_.get(), piece.data(), piece.size(), 0)) > 0;) {
      text.append(piece.data(), size);
    }
    return text;
  }

 private:
  Descriptor socket_;
};

struct Served {
  explicit Served(const Limits& limits = {}) {
    recording.commit_baselines(1);
    server.emplace(Settings{.address = {.port = 0}, .limits = limits}, recording.path(), [this] {
      before_scrape();
      return recording.state();
    });
  }

  std::string ask(const std::string& request) {
    return Client(port_of(*server), request).read_all();
  }

  test::SmallRecording recording{Mode::Profile, wall_time()};
  std::function<void()> before_scrape = [] {};
  std::optional<Server> server;
};

TEST_CASE("one connection serves several requests, in order") {
  const std::string text =
      Served().ask("HEAD /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n" +
                   std::string("GET /no HTTP/1.1\r\nHost: localhost\r\n\r\n") + get("/healthz"));
  CHECK(text.starts_with("HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4"));
  CHECK_THAT(text, mentions("\r\n\r\nHTTP/1.1 404 Not Found") && !mentions("infiniband"));
  CHECK_THAT(text, mentions("Content-Security-Policy: default-src 'none'"));
  CHECK(text.ends_with("\r\n\r\nok\n"));
}

TEST_CASE("a daemon that has stopped storing sweeps is not healthy") {
  test::SmallRecording old;
  old.commit_baselines(1);
  const Server daemon({.address = {.port = 0}}, old.path(), [&] { return old.state(); });
  CHECK_THAT(Client(port_of(daemon), get("/healthz")).read_all(),
             mentions(" 503 ") && mentions("No sweep has been stored for"));
  const Server viewer({.address = {.port = 0}}, old.path(), {});
  CHECK_THAT(Client(port_of(viewer), get("/healthz")).read_all(), mentions(" 200 "));
  CHECK_THAT(Client(port_of(viewer), get("/metrics")).read_all(), mentions("perfmgrd --listen"));
}

TEST_CASE("bad requests are refused with the reason") {
  Served served;
  const auto [request, status, reason] = GENERATE(table<std::string, std::string, std::string>({
      {"hello\r\n\r\n", "400", "not an HTTP request"},
      {get("/" + std::string(40'000, 'a')), "431", "32768 bytes"},
      {"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n\r\n", "413",
       "read-only"},
      {"GET / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n", "413", "no body"},
      {get("/metrics?collect=nothing"), "400", "not a group"},
      {get("/api/v1/prots"), "404", "Did you mean 'ports'?"},
      {get("/api/v1/sql?statement=select+1"), "403", "not served over HTTP"},
      {get("/api/v1/backup?file=copy.db"), "403", "not served over HTTP"},
      {get("/api/v1/ports?db=other.db"), "400", "db"},
      {get("/api/v1/ports?node-name-map=map"), "400", "node-name-map"},
      {get("/api/v1/top?since=1h&since=2h"), "400", "more than once"},
      {get("/api/v1/top?format=csv&format=json"), "400", "more than once"},
      {get("/api/v1/errors?stuck&stuck=0"), "400", "more than once"},
      {get("/api/v1/ports?format=xml"), "400", "xml"},
  }));
  const std::string text = served.ask(request);
  CHECK(text.substr(9, 3) == status);
  CHECK_THAT(text, mentions(reason));
}

TEST_CASE("a refused scrape has its cause in the status line, which is all that Prometheus shows") {
  CHECK(Served()
            .ask(get("/metrics?collect=er%0D%0Aors"))
            .starts_with("HTTP/1.1 400 Bad Request: 'er  ors' is not a group of metrics."));
}

TEST_CASE("a client that is slow to ask is told so, and an idle one is just closed") {
  Served served({.client_timeout = Milliseconds(200)});
  CHECK_THAT(served.ask("GET / HTTP/1.1\r\nHo"), mentions(" 408 "));
  CHECK(served.ask("").empty());
}

TEST_CASE("idle connections make room for one that asks") {
  Served served({.connections = 4, .client_timeout = std::chrono::hours(1)});
  std::list<Client> idle;
  for (int i = 0; i < 6; ++i) idle.emplace_back(port_of(*served.server), i % 2 ? "GET /" : "");
  CHECK_THAT(served.ask(get("/metrics")), mentions(" 200 "));
}

TEST_CASE("quick requests past the limit on connections wait their turn") {
  Served served({.connections = 4, .waiting_requests = 1});
  std::list<Client> clients;
  for (int i = 0; i < 40; ++i) clients.emplace_back(port_of(*served.server), get("/api/v1/health"));
  for (; !clients.empty(); clients.pop_front()) {
    CHECK(clients.front().read_all().starts_with("HTTP/1.1 200 "));
  }
}

TEST_CASE("only so many jobs may step aside for their clients") {
  std::array<std::promise<bool>, 3> allowed;
  Workers workers(0, 8, 2);
  int count = 0;
  for (std::promise<bool>& each : allowed) {
    workers.submit([&each](const std::stop_token& stop, const Workers::StepAside& step_aside) {
      each.set_value(step_aside());
      while (!stop.stop_requested()) std::this_thread::sleep_for(Milliseconds(5));
    });
    count += each.get_future().get();
  }
  CHECK(count == 2);
}

TEST_CASE("busy scrapes fill their own queue, and hold up nothing else") {
  std::counting_semaphore<> entered(0);
  std::promise<void> release;
  Served served({.waiting_requests = 1});
  served.before_scrape = [&, released = release.get_future().share()] {
    entered.release();
    released.wait();
  };
  std::list<Client> scrapes;
  for (int i = 0; i < 4; ++i) {
    scrapes.emplace_back(port_of(*served.server), get("/metrics"));
    if (i < 2) entered.acquire();
  }
  CHECK_THAT(served.ask(get("/healthz")), mentions(" 200 "));
  CHECK_THAT(served.ask(get("/api/v1/ports")), mentions(" 200 ") && mentions("leaf1"));
  release.set_value();
  std::string statuses;
  for (Client& scrape : scrapes) statuses += scrape.read_all().substr(9, 4);
  CHECK((statuses == "200 200 200 503 " || statuses == "200 200 503 200 "));
}

TEST_CASE("a query past its limits is refused") {
  CHECK_THAT(Served({.query_timeout = {}}).ask(get("/api/v1/ports")),
             mentions(" 422 ") && mentions("would take more than"));
  CHECK_THAT(Served({.answer_bytes = 100}).ask(get("/api/v1/ports")),
             mentions(" 422 ") && mentions("is over 100 B"));
}

TEST_CASE("a taken port is an error that names it") {
  const Served served;
  const Settings same{.address = {.port = port_of(*served.server)}};
  CHECK_THROWS_WITH(Server(same, served.recording.path(), {}),
                    mentions("Cannot listen on " + to_string(same.address)));
}

// A listener whose one answer is written by the test itself.
struct Streaming {
  explicit Streaming(const std::string& text, const Limits& limits = {})
      : listener({.port = 0}, limits) {
    std::promise<std::shared_ptr<Reply>> asked;
    listener.start([&](const Request&, auto given) { asked.set_value(std::move(given)); });
    client.emplace(listener.address().port, text);
    reply = asked.get_future().get();
  }

  Listener listener;
  std::optional<Client> client;
  std::shared_ptr<Reply> reply;
};

TEST_CASE("a request that no worker answers is refused in the end") {
  Streaming stream(get("/"), {.client_timeout = Milliseconds(500), .query_timeout = {}});
  CHECK_THAT(stream.client->read_all(), mentions(" 503 ") && mentions("No answer was begun"));
  CHECK(stream.reply->abandoned());
}

TEST_CASE("an answer that nobody reads or waits for is given up") {
  Streaming stream(get("/"), {.send_timeout = Milliseconds(500)});
  if (GENERATE(true, false)) stream.client.reset();
  Answer answer({}, *stream.reply, std::chrono::steady_clock::now(), std::chrono::minutes(1), {});
  const auto write_for_ever = [&] {
    for (const std::string piece(65536, 'x');;) answer.write(piece);
  };
  CHECK_THROWS_WITH(write_for_ever(), mentions("cancelled"));
}

TEST_CASE("a long answer is chunked, and one that fails lacks its last chunk") {
  const bool fails = GENERATE(true, false);
  Streaming stream(get("/"));
  auto text = std::async(std::launch::async, [&] { return stream.client->read_all(); });
  Answer answer({}, *stream.reply, std::chrono::steady_clock::now(), std::chrono::minutes(1), {});
  answer.write(std::string(1 << 20, 'x'));
  fails ? answer.fail({Status::InternalError}, "too late") : answer.finish();
  CHECK(text.get().ends_with("x\r\n0\r\n\r\n") != fails);
}

}  // namespace
}  // namespace perfmgr::http
