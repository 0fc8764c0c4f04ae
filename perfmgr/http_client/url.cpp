#include <curl/curl.h>

#include "base/error.h"
#include "base/text.h"
#include "perfmgr/http_client/client.h"

namespace perfmgr::http_client {
namespace {

class Url {
 public:
  // One that cannot be parsed has no parts.
  explicit Url(const std::string& text) { set(CURLUPART_URL, text); }

  std::string get(CURLUPart part) const {
    char* text = nullptr;
    if (curl_url_get(handle_.get(), part, &text, 0) != CURLUE_OK) return {};
    return std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
  }
  void set(CURLUPart part, const std::string& text) {
    curl_url_set(handle_.get(), part, text.c_str(), 0);
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle_{curl_url(), curl_url_cleanup};
};

}  // namespace

void check_url(const std::string& url) {
  const std::string scheme = Url(url).get(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") {
    throw UsageError("not a URL; write it as http://HOST:PORT/PATH or https://HOST/PATH");
  }
}

std::string smtp_url(const std::string& text) {
  const char* implied = text.ends_with(":465") ? "smtps://" : "smtp://";
  const std::string url = text.find("://") == text.npos ? implied + text : text;
  const Url parsed(url);
  const std::string scheme = parsed.get(CURLUPART_SCHEME);
  if ((scheme != "smtp" && scheme != "smtps") || !parsed.get(CURLUPART_USER).empty()) {
    throw UsageError(
        "not a mail server; write it as HOST, HOST:PORT or smtps://HOST. Addresses go in 'to', and "
        "a login in 'basic-auth-file'");
  }
  return url;
}

std::string origin_of(const std::string& url) {
  const Url parsed(url);
  const std::string port = parsed.get(CURLUPART_PORT);
  return fmt::format("{}://{}{}{}", parsed.get(CURLUPART_SCHEME), parsed.get(CURLUPART_HOST),
                     port.empty() ? "" : ":", port);
}

bool is_loopback(const std::string& url) {
  const std::string host = lower_case(Url(url).get(CURLUPART_HOST));
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == host.npos);
}

std::string with_path(const std::string& url, std::string_view path) {
  Url parsed(url);
  std::string whole = parsed.get(CURLUPART_PATH);
  while (whole.ends_with('/')) whole.pop_back();
  if (!whole.ends_with(path)) whole += path;
  parsed.set(CURLUPART_PATH, whole);
  return parsed.get(CURLUPART_URL);
}

}  // namespace perfmgr::http_client
