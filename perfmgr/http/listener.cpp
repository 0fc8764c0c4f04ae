#include "perfmgr/http/listener.h"

#include <netinet/tcp.h>

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>
#include <condition_variable>
#include <list>
#include <thread>
#include <utility>

#include "base/text.h"
#include "base/units.h"

// The only file that includes Asio and Beast's protocol code, which are slow to compile.
namespace perfmgr::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<tcp, Executor>;
using Timer = asio::basic_waitable_timer<std::chrono::steady_clock,
                                         asio::wait_traits<std::chrono::steady_clock>, Executor>;

constexpr Milliseconds kLinger{1000};
constexpr Milliseconds kTimeBetweenChecks{1000};
constexpr Milliseconds kAcceptRetry{10};
// A client that has just connected, on a busy machine, may take this long to ask.
constexpr Milliseconds kShortestIdle{2000};
constexpr int kBacklog = 4096;
// Otherwise the kernel takes megabytes at once, and a slow client seems to have stopped.
constexpr int kUnsentBytes = 256 << 10;

// Names in the fabric are written by whoever is root on a host, so nothing may run or load that
// this server did not send as a file of its own.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

template <typename Text>
std::string_view view(const Text& text) {
  return {text.data(), text.size()};
}

class Connection;

// For the listener's thread alone.
struct Shared {
  Limits limits;
  Listener::Handler handler;
  std::function<void()> check;
  size_t connections = 0;
  // Those with no request to answer, and since when; the oldest first.
  std::list<std::pair<Connection*, Instant>> idle;
};

// The functions of Reply run on the answering thread, and hand bytes to the listener's thread,
// which runs all the others.
class Connection final : public Reply, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Shared& shared)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), shared_(shared) {
    ++shared_.connections;
  }

  void read_request() {
    parser_.emplace();
    parser_->header_limit(shared_.limits.request_bytes);
    response_ = {};
    response_.keep_alive(false);
    head_only_ = false;
    enter(State::Reading, shared_.limits.client_timeout);
    beast::http::async_read_header(
        socket_, input_, *parser_,
        [self = shared_from_this()](error_code error, size_t) { self->on_request(error); });
  }

  void close() {
    if (state_ == State::Closed) return;
    --shared_.connections;
    enter(State::Closed, {});
    error_code ignored;
    socket_.close(ignored);
    abandoned_ = true;
    set_sending(false);
  }

  void send(const Head& head, std::string body) override { transmit(head, std::move(body), true); }
  void begin(const Head& head, std::string piece) override {
    transmit(head, std::move(piece), false);
  }
  void write(std::string piece, bool last) override { transmit({}, std::move(piece), last); }

  bool wait_until_sent(Milliseconds limit, const std::stop_token& stop) override {
    std::unique_lock lock(mutex_);
    return sent_.wait_for(lock, stop, limit, [&] { return !sending_; });
  }

  void cut_off() override {
    asio::post(socket_.get_executor(), [self = shared_from_this()] { self->reset(); });
  }

  bool abandoned() const override { return abandoned_; }

 private:
  enum class State { Reading, Answering, Sending, Draining, Closed };

  void on_request(error_code error) {
    if (state_ == State::Closed) return;
    patience_ = shared_.limits.query_timeout + shared_.limits.client_timeout;
    wait_for_answer();
    try {
      if (!error) return shared_.handler(take_request(), shared_from_this());
      if (error == beast::http::error::header_limit) {
        throw Refusal(Status::HeadersTooLarge, "The URL and headers may be {} bytes in all.",
                      shared_.limits.request_bytes);
      }
      if (error == beast::http::error::body_limit) throw body_refusal();
      if (error == asio::error::operation_aborted && parser_->got_some()) {
        throw Refusal(Status::RequestTimeout, "The request did not arrive within {}.",
                      format_duration(shared_.limits.client_timeout));
      }
      if (!parser_->got_some()) return close();
      throw Refusal(Status::BadRequest, "That is not an HTTP request ({}). There is no TLS here.",
                    error.message());
    } catch (const Refusal& refusal) {
      refuse(refusal);
    }
  }

  void refuse(const Refusal& refusal) {
    start_sending(refusal.head(), std::string(refusal.what()) + "\n", true);
  }

  static Refusal body_refusal() {
    return {Status::ContentTooLarge, "This server is read-only, and takes no body. Use GET."};
  }

  Request take_request() {
    if (!parser_->is_done()) throw body_refusal();
    const auto& message = parser_->get();
    response_.version(std::min(message.version(), 11U));
    response_.keep_alive(message.keep_alive());
    head_only_ = message.method() == beast::http::verb::head;
    watch_for_hang_up();
    Request request{.method = std::string(view(message.method_string()))};
    request.set_target(view(message.target()));
    for (const auto& field : message) {
      request.headers.emplace_back(lower_case(view(field.name_string())), view(field.value()));
    }
    return request;
  }

  // A browser drops the requests that it no longer needs, and their work should stop.
  void watch_for_hang_up() {
    socket_.async_wait(
        Socket::wait_read, [self = shared_from_this(), turn = answers_](error_code error) {
          if (!error && turn == self->answers_ && self->socket_.available(error) == 0)
            self->close();
        });
  }

  void set_head(const Head& head, std::optional<size_t> length) {
    const bool keep_alive = response_.keep_alive();
    response_.result(static_cast<unsigned>(head.status));
    if (!head.reason.empty()) {
      response_.reason(fmt::format("{}: {}", view(response_.reason()), printable(head.reason)));
    }
    response_.erase(beast::http::field::connection);
    response_.set(beast::http::field::content_type, head.content_type);
    response_.set("Content-Security-Policy", kContentPolicy);
    response_.set("X-Content-Type-Options", "nosniff");
    response_.set("Referrer-Policy", "no-referrer");
    response_.set(beast::http::field::cache_control, "no-store");
    for (const auto& [name, value] : head.headers) response_.insert(name, printable(value));
    if (length) response_.content_length(*length);
    if (!length && !head_only_ && response_.version() == 11) response_.chunked(true);
    response_.keep_alive(keep_alive && (length || response_.chunked()));
    serializer_.emplace(response_);
  }

  void transmit(std::optional<Head> head, std::string piece, bool last) {
    set_sending(true);
    asio::post(socket_.get_executor(), [self = shared_from_this(), head = std::move(head),
                                        piece = std::move(piece), last]() mutable {
      if (!self->abandoned_) self->start_sending(head, std::move(piece), last);
    });
  }

  void start_sending(const std::optional<Head>& head, std::string piece, bool last) {
    if (head) set_head(*head, last ? std::optional(piece.size()) : std::nullopt);
    output_ = std::move(piece);
    response_.body().data = head_only_ || output_.empty() ? nullptr : output_.data();
    response_.body().size = output_.size();
    response_.body().more = !last;
    enter(State::Sending, shared_.limits.send_timeout);
    beast::http::async_write(socket_, *serializer_,
                             [self = shared_from_this(), last](error_code error, size_t) {
                               self->on_sent(error, last);
                             });
  }

  void on_sent(error_code error, bool last) {
    if (state_ == State::Closed) return;
    if (error && error != beast::http::error::need_buffer) return close();
    output_ = std::string();
    set_sending(false);
    if (!last) return enter(State::Sending, shared_.limits.query_timeout + kLinger);
    ++answers_;
    socket_.cancel(error);
    if (response_.keep_alive()) return read_request();
    socket_.shutdown(Socket::shutdown_send, error);
    enter(State::Draining, kLinger);
    drain();
  }

  void set_sending(bool sending) {
    const std::lock_guard lock(mutex_);
    sending_ = sending;
    sent_.notify_all();
  }

  // Closing with input unread would reset the connection, and the client might lose the answer.
  void drain() {
    input_.clear();
    socket_.async_read_some(input_.prepare(4096),
                            [self = shared_from_this()](error_code error, size_t) {
                              error ? self->close() : self->drain();
                            });
  }

  void enter(State state, Milliseconds time_limit) {
    state_ = state;
    if (idle_entry_) shared_.idle.erase(*std::exchange(idle_entry_, std::nullopt));
    if (state == State::Reading) {
      idle_entry_ = shared_.idle.emplace(shared_.idle.end(), this, Timer::clock_type::now());
    }
    timer_.expires_after(time_limit);
    if (state == State::Closed) return;
    timer_.async_wait([self = shared_from_this()](error_code error) {
      if (!error && self->timer_.expiry() <= Timer::clock_type::now()) self->on_timeout();
    });
  }

  void on_timeout() {
    if (state_ == State::Reading) {
      error_code ignored;
      socket_.cancel(ignored);
      enter(State::Draining, kLinger);
    } else if (state_ == State::Answering) {
      check_waiting_request();
    } else {
      reset();
    }
  }

  void wait_for_answer() {
    const Milliseconds wait = std::min(patience_, kTimeBetweenChecks);
    patience_ -= wait;
    enter(State::Answering, wait);
  }

  // When workers are stuck, as on a hung disk, their requests must not fill the connections.
  void check_waiting_request() {
    try {
      shared_.check();
      if (patience_.count() > 0) return wait_for_answer();
      throw Refusal(Status::Unavailable, "No answer was begun within {}. See the server's log.",
                    format_duration(shared_.limits.query_timeout));
    } catch (const Refusal& refusal) {
      abandoned_ = true;
      response_.keep_alive(false);
      refuse(refusal);
    }
  }

  // An HTTP/1.0 client would take an orderly close for the end of the answer.
  void reset() {
    error_code ignored;
    socket_.set_option(Socket::linger(true, 0), ignored);
    close();
  }

  Socket socket_;
  Timer timer_;
  Shared& shared_;
  beast::flat_buffer input_;
  std::optional<beast::http::request_parser<beast::http::empty_body>> parser_;
  beast::http::response<beast::http::buffer_body> response_;
  std::optional<beast::http::response_serializer<beast::http::buffer_body>> serializer_;
  std::string output_;
  State state_ = State::Reading;
  std::optional<decltype(Shared::idle)::iterator> idle_entry_;
  Milliseconds patience_{};  // that is left for the answer to begin, after the timer
  uint64_t answers_ = 0;
  bool head_only_ = false;

  std::mutex mutex_;
  std::condition_variable_any sent_;
  bool sending_ = false;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace

class Listener::Loop {
 public:
  Loop(const Address& address, const Limits& limits) : shared_{limits} {
    try {
      const tcp::endpoint endpoint =
          *tcp::resolver(io_).resolve(address.host, std::to_string(address.port), {}).begin();
      acceptor_ = Acceptor(io_.get_executor(), endpoint);
      acceptor_.listen(kBacklog);
      address_ = {endpoint.address().to_string(), acceptor_.local_endpoint().port()};
    } catch (const boost::system::system_error& error) {
      throw Error("Cannot listen on {}: {}. Choose another address or port with --listen.",
                  to_string(address), error.code().message());
    }
  }

  void start(Handler handler, std::function<void()> check) {
    shared_.check = std::move(check);
    shared_.handler = std::move(handler);
    accept();
    thread_ = std::thread([this] { io_.run(); });
  }

  void stop() {
    io_.stop();
    if (thread_.joinable()) thread_.join();
  }

  void set_query_timeout(Milliseconds timeout) {
    asio::post(io_, [this, timeout] { shared_.limits.query_timeout = timeout; });
  }

  const Address& address() const { return address_; }

 private:
  using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;

  void accept() {
    acceptor_.async_accept([this](error_code error, Socket socket) {
      if (error) return accept_later();  // out of descriptors, most likely
      socket.set_option(tcp::no_delay(true), error);
      setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kUnsentBytes,
                 sizeof kUnsentBytes);
      std::make_shared<Connection>(std::move(socket), shared_)->read_request();
      accept_if_there_is_room();
    });
  }

  // While most connections are at work, room comes by itself. Otherwise an idle one has to go.
  void accept_if_there_is_room() {
    const size_t limit = shared_.limits.connections;
    if (shared_.connections >= limit && 2 * shared_.idle.size() > limit) {
      const auto [oldest, since] = shared_.idle.front();
      if (Timer::clock_type::now() > since + kShortestIdle) oldest->close();
    }
    shared_.connections < limit ? accept() : accept_later();
  }

  void accept_later() {
    retry_.expires_after(kAcceptRetry);
    retry_.async_wait([this](error_code) { accept_if_there_is_room(); });
  }

  Shared shared_;
  asio::io_context io_{1};
  Acceptor acceptor_{io_.get_executor()};
  Timer retry_{io_.get_executor()};
  Address address_;
  std::thread thread_;
};

Listener::Listener(const Address& address, const Limits& limits)
    : loop_(std::make_unique<Loop>(address, limits)) {}
Listener::~Listener() { stop(); }
void Listener::start(Handler handler, std::function<void()> check) {
  loop_->start(std::move(handler), std::move(check));
}
void Listener::set_query_timeout(Milliseconds timeout) { loop_->set_query_timeout(timeout); }
void Listener::stop() { loop_->stop(); }
Address Listener::address() const { return loop_->address(); }

}  // namespace perfmgr::http
