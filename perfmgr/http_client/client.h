#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace perfmgr::http_client {

// The files are read for each request, so a secret can be replaced without a restart.
struct Endpoint {
  std::string url;
  std::string ca_file;          // in place of the system's authorities
  std::string token_file;       // a bearer token
  std::string basic_auth_file;  // USER:PASSWORD
  Milliseconds timeout{10'000};

  bool operator==(const Endpoint&) const = default;
};

// Throws UsageError unless this is an http or https URL.
void check_url(const std::string& url);

// Of "HOST", "HOST:PORT" or an smtp or smtps URL. Throws UsageError.
std::string smtp_url(const std::string& text);

// The one line of a file. Throws Error.
std::string read_secret(const std::string& path);

// Scheme, host and port, for messages: the rest of a URL can hold a secret.
std::string origin_of(const std::string& url);

// Whether the URL is on this machine by its name or its address.
bool is_loopback(const std::string& url);

// The URL with `path` at the end of its own path, unless it is there already.
std::string with_path(const std::string& url, std::string_view path);

struct Response {
  int status = 0;  // 0 if there was no answer
  std::optional<Milliseconds> retry_after;
  std::optional<Time> date;  // by the server's clock, to the second
  std::string body;          // its start, printable; for mail, the last refusal
  std::string problem;       // printable, such as "HTTP 400: bad label"; empty after a 2xx status

  bool accepted() const { return problem.empty(); }
};

struct Mail {
  std::string from;  // plain addresses
  std::vector<std::string> to;
  std::string subject;
  std::string body;  // UTF-8, with CRLF
};

// Posts to one endpoint and keeps the connection. Follows no redirect. Takes a proxy from the
// environment, except for loopback. One thread at a time.
class Client {
 public:
  explicit Client(Endpoint endpoint);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // Headers are "Name: value". Every failure is a Response; a stop ends the request at once.
  Response post(std::string_view body, std::vector<std::string> headers,
                const std::stop_token& stop = {});

  // It is accepted if any recipient is. The server's certificate is required and checked if the URL
  // is smtps or there is a login or a CA file; otherwise STARTTLS is used where it is offered.
  Response mail(const Mail& mail, const std::stop_token& stop = {});

 private:
  struct Handles;

  // Runs the request that has been set up, and resets the handle.
  Response perform(const std::stop_token& stop);

  Endpoint endpoint_;
  std::unique_ptr<Handles> handles_;
};

}  // namespace perfmgr::http_client
