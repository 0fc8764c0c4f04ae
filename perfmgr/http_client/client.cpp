#include "perfmgr/http_client/client.h"

#include <curl/curl.h>

#include <array>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/version.h"

namespace perfmgr::http_client {
namespace {

constexpr size_t kSecretLimit = size_t{64} << 10;
constexpr size_t kAnswerKept = 300;  // enough of an error page to say what was wrong
constexpr int kPollMilliseconds = 1000;

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

HeaderList list_of(const std::vector<std::string>& headers) {
  // Waiting for "100 Continue" would cost a round trip, or a second where it never comes.
  curl_slist* list = curl_slist_append(nullptr, "Expect:");
  for (const std::string& header : headers) list = curl_slist_append(list, header.c_str());
  return {list, curl_slist_free_all};
}

std::string read_secret(const std::string& path) {
  std::string secret(trim(read_text_file(path, kSecretLimit)));
  if (secret.empty() || secret != printable(secret)) {
    throw Error("{} must hold the secret alone, on one line", path);
  }
  return secret;
}

size_t keep_start(char* bytes, size_t, size_t size, void* into) {
  auto& answer = *static_cast<std::string*>(into);
  answer.append(bytes, std::min(size, kAnswerKept - answer.size()));
  return size;
}

size_t keep_date(char* bytes, size_t, size_t size, void* into) {
  constexpr std::string_view kName = "date:";
  const std::string_view line(bytes, size);
  if (lower_case(line.substr(0, kName.size())) != kName) return size;
  const time_t date = curl_getdate(std::string(line.substr(kName.size())).c_str(), nullptr);
  if (date > 0) *static_cast<std::optional<Time>*>(into) = Time(std::chrono::seconds(date));
  return size;
}

void aim(CURL* easy, const Endpoint& endpoint) {
  curl_easy_setopt(easy, CURLOPT_URL, endpoint.url.c_str());
  curl_easy_setopt(easy, CURLOPT_USERAGENT, fmt::format("perfmgr/{}", version()).c_str());
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, long{endpoint.timeout.count()});
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  // A site's proxy would take it for its own address.
  if (is_loopback(endpoint.url)) curl_easy_setopt(easy, CURLOPT_PROXY, "");
#if CURL_AT_LEAST_VERSION(7, 87, 0)
  // Otherwise a stop waits for a name server that does not answer.
  curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
  if (!endpoint.ca_file.empty()) curl_easy_setopt(easy, CURLOPT_CAINFO, endpoint.ca_file.c_str());
  if (!endpoint.token_file.empty()) {
    curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, read_secret(endpoint.token_file).c_str());
  } else if (!endpoint.basic_auth_file.empty()) {
    const std::string secret = read_secret(endpoint.basic_auth_file);
    if (secret.find(':') == std::string::npos) {
      throw Error("{} must hold USER:PASSWORD", endpoint.basic_auth_file);
    }
    curl_easy_setopt(easy, CURLOPT_USERPWD, secret.c_str());
  }
}

// None if it was stopped.
std::optional<CURLcode> transfer(CURLM* multi, CURL* easy, const std::stop_token& stop) {
  const std::stop_callback wake(stop, [multi] { curl_multi_wakeup(multi); });
  curl_multi_add_handle(multi, easy);
  int running = 1;
  while (!stop.stop_requested() && curl_multi_perform(multi, &running) == CURLM_OK && running) {
    curl_multi_poll(multi, nullptr, 0, kPollMilliseconds, nullptr);
  }
  int queued = 0;
  std::optional<CURLcode> result;
  if (const CURLMsg* done = curl_multi_info_read(multi, &queued)) result = done->data.result;
  curl_multi_remove_handle(multi, easy);
  return result;
}

Response response_to(CURL* easy, std::string_view answer) {
  long status = 0;
  curl_off_t wait = 0;
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &wait);
  Response response{.status = int(status)};
  if (wait > 0) response.retry_after = std::chrono::seconds(std::min<curl_off_t>(wait, INT32_MAX));
  if (status / 100 != 2) {
    const std::string said(status / 100 == 3
                               ? "a redirect, which is not followed; give the final URL"
                               : trim(printable(answer)));
    response.problem = fmt::format("HTTP {}{}{}", status, said.empty() ? "" : ": ", said);
  }
  return response;
}

}  // namespace

struct Client::Handles {
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{curl_multi_init(),
                                                              curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
};

Client::Client(Endpoint endpoint) : endpoint_(std::move(endpoint)) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) throw Error("cannot start libcurl: {}", curl_easy_strerror(started));
  handles_ = std::make_unique<Handles>();
}

Client::~Client() = default;

Response Client::post(std::string_view body, const std::vector<std::string>& headers,
                      const std::stop_token& stop) {
  CURL* easy = handles_->easy.get();
  try {
    aim(easy, endpoint_);
  } catch (const Error& error) {
    return {.problem = printable(error.what())};
  }
  const HeaderList list = list_of(headers);
  std::string answer;
  std::optional<Time> date;
  std::array<char, CURL_ERROR_SIZE> reason{};
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, list.get());
  // A null pointer would make libcurl read the body from standard input.
  curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
  curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(body.size()));
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep_start);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &answer);
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, keep_date);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, &date);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, reason.data());

  const std::optional<CURLcode> result = transfer(handles_->multi.get(), easy, stop);
  Response response{.problem = "stopped before an answer came"};
  if (result == CURLE_OK) {
    response = response_to(easy, answer);
    response.date = date;
  } else if (result) {
    response.problem = printable(reason[0] ? reason.data() : curl_easy_strerror(*result));
  }
  curl_easy_reset(easy);
  return response;
}

}  // namespace perfmgr::http_client
