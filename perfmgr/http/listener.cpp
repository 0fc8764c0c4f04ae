#include "perfmgr/http/listener.h"

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <condition_variable>
#include <thread>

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
constexpr Milliseconds kAcceptRetry{100};

// Names in the fabric are written by whoever is root on a host, so nothing may run or load that
// this server did not send as a file of its own.
constexpr std::string_view kCommonHeaders =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cache-Control: no-store\r\n";

template <typename Text>
std::string_view view(const Text& text) {
  return {text.data(), text.size()};
}

struct Shared {
  Limits limits;
  Listener::Handler handler;
  std::atomic<size_t> connections = 0;
};

// The functions of Reply run on the answering thread, and hand bytes to the listener's thread,
// which runs all the others.
class Connection final : public Reply, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Shared& shared)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), shared_(shared) {
    ++shared_.connections;
  }
  ~Connection() override { --shared_.connections; }

  void read_request() {
    parser_.emplace();
    parser_->header_limit(shared_.limits.request_bytes);
    keep_alive_ = head_only_ = false;
    reading_ = true;
    time_out_after(shared_.limits.client_timeout);
    beast::http::async_read_header(
        socket_, input_, *parser_,
        [self = shared_from_this()](error_code error, size_t) { self->on_request(error); });
  }

  void refuse(const Refusal& refusal) { send(refusal.head(), std::string(refusal.what()) + "\n"); }

  void send(const Head& head, std::string_view body) override {
    std::string wire = format_head(head, fmt::format("Content-Length: {}\r\n", body.size()));
    if (!head_only_) wire += body;
    transmit(std::move(wire), true, {});
  }

  void begin(const Head& head) override {
    keep_alive_ = keep_alive_ && chunked_;
    transmit(format_head(head, chunked_ ? "Transfer-Encoding: chunked\r\n" : ""), false, {});
  }

  void write(std::string_view piece, bool last, const std::stop_token& stop) override {
    std::string wire;
    if (!head_only_ && !piece.empty()) {
      wire = chunked_ ? fmt::format("{:x}\r\n{}\r\n", piece.size(), piece) : std::string(piece);
    }
    if (!head_only_ && last && chunked_) wire += "0\r\n\r\n";
    transmit(std::move(wire), last, stop);
  }

  void cut_off() override {
    asio::post(socket_.get_executor(), [self = shared_from_this()] { self->reset(); });
  }

  bool abandoned() const override { return closed_; }

 private:
  void on_request(error_code error) {
    reading_ = false;
    stop_timer();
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

  static Refusal body_refusal() {
    return {Status::ContentTooLarge, "This server is read-only, and takes no body. Use GET."};
  }

  Request take_request() {
    if (!parser_->is_done()) throw body_refusal();
    const auto& message = parser_->get();
    keep_alive_ = message.keep_alive();
    chunked_ = message.version() >= 11;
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

  std::string format_head(const Head& head, std::string_view framing) const {
    const auto code = static_cast<unsigned>(head.status);
    std::string text =
        fmt::format("HTTP/1.1 {} {}{}{}\r\nContent-Type: {}\r\nConnection: {}\r\n{}{}", code,
                    view(beast::http::obsolete_reason(beast::http::int_to_status(code))),
                    head.reason.empty() ? "" : ": ", printable(head.reason), head.content_type,
                    keep_alive_ ? "keep-alive" : "close", framing, kCommonHeaders);
    for (const auto& [name, value] : head.headers) {
      text += fmt::format("{}: {}\r\n", name, printable(value));
    }
    return text + "\r\n";
  }

  void transmit(std::string wire, bool last, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!idle_.wait(lock, stop, [&] { return !sending_ || closed_; }) || closed_) return;
    sending_ = true;
    output_ = std::move(wire);
    asio::post(socket_.get_executor(), [self = shared_from_this(), last] {
      self->time_out_after(self->shared_.limits.client_timeout);
      asio::async_write(self->socket_, asio::buffer(self->output_),
                        [self, last](error_code error, size_t) { self->on_sent(error, last); });
    });
  }

  void on_sent(error_code error, bool last) {
    stop_timer();
    if (error) return close();
    {
      const std::lock_guard lock(mutex_);
      sending_ = false;
      output_ = std::string();
    }
    idle_.notify_all();
    if (!last) return;
    ++answers_;
    socket_.cancel(error);
    if (keep_alive_) return read_request();
    socket_.shutdown(Socket::shutdown_send, error);
    time_out_after(kLinger);
    drain();
  }

  // Closing with input unread would reset the connection, and the client might lose the answer.
  void drain() {
    input_.clear();
    socket_.async_read_some(input_.prepare(4096),
                            [self = shared_from_this()](error_code error, size_t) {
                              error ? self->close() : self->drain();
                            });
  }

  void time_out_after(Milliseconds delay) {
    timer_.expires_after(delay);
    timer_.async_wait([self = shared_from_this()](error_code error) {
      if (error || self->timer_.expiry() > Timer::clock_type::now()) return;
      if (!self->reading_) return self->reset();
      self->socket_.cancel(error);
      self->time_out_after(kLinger);
      self->reading_ = false;
    });
  }

  void stop_timer() { timer_.expires_at(Timer::time_point::max()); }

  // An HTTP/1.0 client would take an orderly close for the end of the answer.
  void reset() {
    error_code ignored;
    socket_.set_option(Socket::linger(true, 0), ignored);
    close();
  }

  void close() {
    error_code ignored;
    socket_.close(ignored);
    stop_timer();
    {
      const std::lock_guard lock(mutex_);
      closed_ = true;
    }
    idle_.notify_all();
  }

  Socket socket_;
  Timer timer_;
  Shared& shared_;
  beast::flat_buffer input_;
  std::optional<beast::http::request_parser<beast::http::empty_body>> parser_;
  uint64_t answers_ = 0;
  bool reading_ = false;
  bool keep_alive_ = false;
  bool chunked_ = false;
  bool head_only_ = false;

  std::mutex mutex_;
  std::condition_variable_any idle_;
  std::string output_;
  bool sending_ = false;
  std::atomic<bool> closed_ = false;
};

}  // namespace

class Listener::Loop {
 public:
  Loop(const Address& address, const Limits& limits) : shared_{limits} {
    try {
      const tcp::endpoint endpoint =
          *tcp::resolver(io_).resolve(address.host, std::to_string(address.port), {}).begin();
      acceptor_ = Acceptor(io_.get_executor(), endpoint);
      address_ = {endpoint.address().to_string(), acceptor_.local_endpoint().port()};
    } catch (const boost::system::system_error& error) {
      throw Error("Cannot listen on {}: {}. Choose another address or port with --listen.",
                  to_string(address), error.code().message());
    }
  }

  void start(Handler handler) {
    shared_.handler = std::move(handler);
    accept();
    thread_ = std::thread([this] { io_.run(); });
  }

  void stop() {
    io_.stop();
    if (thread_.joinable()) thread_.join();
  }

  const Address& address() const { return address_; }

 private:
  using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;

  void accept() {
    acceptor_.async_accept([this](error_code error, Socket socket) {
      if (!error) {
        welcome(std::move(socket));
        return accept();
      }
      // Out of descriptors, most likely.
      retry_.expires_after(kAcceptRetry);
      retry_.async_wait([this](error_code) { accept(); });
    });
  }

  void welcome(Socket socket) {
    const size_t limit = shared_.limits.connections;
    const size_t open = shared_.connections;
    if (open >= 2 * limit) return;  // even a refusal holds a descriptor for a while
    error_code ignored;
    socket.set_option(tcp::no_delay(true), ignored);
    const auto connection = std::make_shared<Connection>(std::move(socket), shared_);
    if (open < limit) return connection->read_request();
    connection->refuse(
        {Status::Unavailable, "All {} connections are in use. Try again shortly.", limit});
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
void Listener::start(Handler handler) { loop_->start(std::move(handler)); }
void Listener::stop() { loop_->stop(); }
Address Listener::address() const { return loop_->address(); }

}  // namespace perfmgr::http
