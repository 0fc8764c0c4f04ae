#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "perfmgr/http/message.h"
#include "perfmgr/http/settings.h"

namespace perfmgr::http {

// Where the answer to one request goes. For one thread at a time, which may be any.
class Reply {
 public:
  virtual ~Reply() = default;

  // The whole answer.
  virtual void send(const Head& head, std::string body) = 0;

  // Or an answer of unknown length, in pieces. Each may be written once the one before is sent.
  virtual void begin(const Head& head, std::string piece) = 0;
  virtual bool wait_until_sent(Milliseconds limit, const std::stop_token& stop) = 0;
  virtual void write(std::string piece, bool last) = 0;
  // Closes the connection, so that the client can tell that the answer is not whole.
  virtual void cut_off() = 0;

  // Whether nobody is waiting for the answer any more.
  virtual bool abandoned() const = 0;
};

// Sockets, the HTTP protocol and the limits on clients, on one thread.
class Listener {
 public:
  // Called on that thread, so it must not wait. It may throw Refusal.
  using Handler = std::function<void(Request, std::shared_ptr<Reply>)>;

  // Binds the address. Throws Error.
  Listener(const Address& address, const Limits& limits);
  // Every Reply must have been released.
  ~Listener();

  // `check` is called on that thread, each second that a request waits for its answer to begin. If
  // it throws Refusal, that is the answer.
  void start(
      Handler handler, std::function<void()> check = [] {});
  // From any thread.
  void set_query_timeout(Milliseconds timeout);
  // The handler is not called after this returns.
  void stop();
  Address address() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace perfmgr::http
