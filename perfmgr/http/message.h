#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace perfmgr::http {

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  std::string path;
  Fields parameters;
  Fields headers;  // with names in lower case

  // Decodes "/path?name=value&flag" into `path` and `parameters`. Throws Refusal.
  void set_target(std::string_view target);
  // Empty if there is none.
  std::string_view header(std::string_view name) const;
  bool accepts_gzip() const;
  // How long Prometheus says that it will wait.
  std::optional<Milliseconds> scrape_timeout() const;
};

enum class Status : unsigned {
  Ok = 200,
  BadRequest = 400,
  Unauthorized = 401,
  Forbidden = 403,
  NotFound = 404,
  MethodNotAllowed = 405,
  RequestTimeout = 408,
  ContentTooLarge = 413,
  MisdirectedRequest = 421,
  TooCostly = 422,
  HeadersTooLarge = 431,
  InternalError = 500,
  Unavailable = 503,
};

inline constexpr const char* kPlainText = "text/plain; charset=utf-8";
inline constexpr const char* kJson = "application/json";

struct Head {
  Status status = Status::Ok;
  std::string content_type = kPlainText;
  Fields headers;
  std::string reason;  // for the status line, after the usual words
};

// Why a request gets no answer, for its sender to read.
class Refusal : public Error {
 public:
  template <typename... Args>
  Refusal(Status code, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), status(code) {}

  Head head() const;

  Status status;
};

}  // namespace perfmgr::http
