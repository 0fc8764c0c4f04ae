#include "perfmgr/http/message.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace perfmgr::http {
namespace {

// Removes and returns what comes before the separator.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i] == '+' ? ' ' : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    uint8_t byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2 ||
        !byte) {
      throw Refusal(Status::BadRequest, "'%{}' in the URL is not a character. Write % as %25.",
                    printable(digits));
    }
    decoded += char(byte);
    i += 2;
  }
  return decoded;
}

}  // namespace

void Request::set_target(std::string_view target) {
  path = percent_decoded(take(target, '?'));
  while (!target.empty()) {
    std::string_view value = take(target, '&');
    const std::string_view name = take(value, '=');
    if (!name.empty()) parameters.emplace_back(percent_decoded(name), percent_decoded(value));
  }
}

std::string_view Request::header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &Fields::value_type::first);
  return found == headers.end() ? std::string_view() : found->second;
}

bool Request::accepts_gzip() const {
  const std::string encodings = lower_case(header("accept-encoding"));
  for (std::string_view rest = encodings; !rest.empty();) {
    std::string_view weight = take(rest, ',');
    if (trim(take(weight, ';')) != "gzip") continue;
    return weight.empty() || weight.find_first_of("123456789") != std::string_view::npos;
  }
  return false;
}

std::optional<Milliseconds> Request::scrape_timeout() const {
  constexpr double kLongestSeconds = 86'400;
  const std::string_view text = header("x-prometheus-scrape-timeout-seconds");
  double seconds = 0;
  std::from_chars(text.begin(), text.end(), seconds);
  if (seconds > 0 && seconds < kLongestSeconds) return Milliseconds(int64_t(seconds * 1000));
  return std::nullopt;
}

Head Refusal::head() const {
  Head head{status};
  if (status == Status::Unauthorized) {
    head.headers.emplace_back("WWW-Authenticate", "Basic realm=\"perfmgr\", charset=\"UTF-8\"");
  }
  if (status == Status::MethodNotAllowed) head.headers.emplace_back("Allow", "GET, HEAD");
  if (status == Status::Unavailable) head.headers.emplace_back("Retry-After", "2");
  return head;
}

}  // namespace perfmgr::http
