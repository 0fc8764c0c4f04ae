#include "perfmgr/http_client/client.h"

#include <curl/curl.h>
#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>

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

HeaderList list_of(const std::vector<std::string>& items) {
  curl_slist* list = nullptr;
  for (const std::string& item : items) list = curl_slist_append(list, item.c_str());
  return {list, curl_slist_free_all};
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

size_t keep_refusal(char* bytes, size_t, size_t size, void* into) {
  const std::string_view line(bytes, std::min(size, kAnswerKept));
  if (line.starts_with('4') || line.starts_with('5'))
    *static_cast<std::string*>(into) = trim(printable(line));
  return size;
}

std::vector<std::string> headers_of(const Mail& mail) {
  // In ASCII, on one line, and with nothing that a reader would take for an encoded word.
  constexpr size_t kLongestSubject = 200;
  std::string subject = mail.subject.substr(0, kLongestSubject);
  std::ranges::replace_if(
      subject, [](char c) { return c < ' ' || c > '~' || c == '?'; }, '_');
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  gmtime_r(&now, &utc);
  std::random_device random;
  return {fmt::format("Date: {:%a, %d %b %Y %H:%M:%S} +0000", utc),
          "From: " + mail.from,
          fmt::format("To: {}", fmt::join(mail.to, ",\r\n ")),
          "Subject: " + subject,
          fmt::format("Message-ID: <{}.{:x}{:x}@{}>", now, random(), random(),
                      mail.from.substr(mail.from.find('@') + 1)),
          "Auto-Submitted: auto-generated"};
}

// The libcurl that a release carries cannot know where the host's distribution keeps them.
const char* host_authorities() {
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt",                 // Debian
                           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Red Hat
                           "/etc/ssl/ca-bundle.pem"}) {                          // SUSE
    if (access(path, R_OK) == 0) return path;
  }
  return nullptr;
}

void set_endpoint(CURL* easy, const Endpoint& endpoint) {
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
  if (const char* authorities = host_authorities()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, authorities);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, authorities);
  }
  if (!endpoint.ca_file.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, endpoint.ca_file.c_str());
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);  // or the system's would still be trusted
  }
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

}  // namespace

std::string read_secret(const std::string& path) {
  std::string secret(trim(read_text_file(path, kSecretLimit)));
  if (secret.empty() || secret != printable(secret)) {
    throw Error("{} must hold the secret alone, on one line", path);
  }
  return secret;
}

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

Response Client::perform(const std::stop_token& stop) {
  CURL* easy = handles_->easy.get();
  const std::unique_ptr<CURL, decltype(&curl_easy_reset)> reset(easy, curl_easy_reset);
  try {
    set_endpoint(easy, endpoint_);
  } catch (const Error& error) {
    return {.problem = printable(error.what())};
  }
  std::array<char, CURL_ERROR_SIZE> reason{};
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, reason.data());
  const std::optional<CURLcode> result = transfer(handles_->multi.get(), easy, stop);
  if (!result) return {.problem = "stopped before an answer came"};
  if (result != CURLE_OK) {
    return {.problem = printable(reason[0] ? reason.data() : curl_easy_strerror(*result))};
  }
  long status = 0;
  curl_off_t wait = 0;
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &wait);
  Response response{.status = int(status)};
  if (wait > 0) response.retry_after = std::chrono::seconds(std::min<curl_off_t>(wait, INT32_MAX));
  return response;
}

Response Client::post(std::string_view body, std::vector<std::string> headers,
                      const std::stop_token& stop) {
  CURL* easy = handles_->easy.get();
  // Waiting for "100 Continue" would cost a round trip, or a second where it never comes.
  headers.emplace_back("Expect:");
  const HeaderList list = list_of(headers);
  std::string answer;
  std::optional<Time> date;
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, list.get());
  // A null pointer would make libcurl read the body from standard input.
  curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
  curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(body.size()));
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep_start);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &answer);
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, keep_date);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, &date);

  Response response = perform(stop);
  if (!response.accepted()) return response;
  response.date = date;
  response.body = trim(printable(answer));
  if (response.status / 100 != 2) {
    const std::string said = response.status / 100 == 3
                                 ? "a redirect, which is not followed; give the final URL"
                                 : response.body;
    response.problem = fmt::format("HTTP {}{}{}", response.status, said.empty() ? "" : ": ", said);
  }
  return response;
}

Response Client::mail(const Mail& mail, const std::stop_token& stop) {
  CURL* easy = handles_->easy.get();
  const HeaderList recipients = list_of(mail.to);
  const HeaderList headers = list_of(headers_of(mail));
  const std::unique_ptr<curl_mime, decltype(&curl_mime_free)> mime(curl_mime_init(easy),
                                                                   curl_mime_free);
  curl_mimepart* text = curl_mime_addpart(mime.get());
  curl_mime_data(text, mail.body.data(), mail.body.size());
  curl_mime_type(text, "text/plain; charset=utf-8");
  curl_mime_encoder(text, "quoted-printable");
  std::string refusal;
  curl_easy_setopt(easy, CURLOPT_MAIL_FROM, mail.from.c_str());
  curl_easy_setopt(easy, CURLOPT_MAIL_RCPT, recipients.get());
#if CURL_AT_LEAST_VERSION(8, 2, 0)
  curl_easy_setopt(easy, CURLOPT_MAIL_RCPT_ALLOWFAILS, 1L);
#else
  curl_easy_setopt(easy, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
#endif
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(easy, CURLOPT_MIMEPOST, mime.get());
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, keep_refusal);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, &refusal);
  curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
  // A site's relay usually has a certificate of its own making, which mail servers accept too.
  const bool verified = origin_of(endpoint_.url).starts_with("smtps") ||
                        !endpoint_.basic_auth_file.empty() || !endpoint_.ca_file.empty();
  curl_easy_setopt(easy, CURLOPT_USE_SSL, long{verified ? CURLUSESSL_ALL : CURLUSESSL_TRY});
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, long{verified});
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, verified ? 2L : 0L);

  Response response = perform(stop);
  response.body = refusal;
  if (!response.accepted() && !refusal.empty()) response.problem += " (" + refusal + ")";
  return response;
}

}  // namespace perfmgr::http_client
