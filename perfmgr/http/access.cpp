#include "perfmgr/http/access.h"

#include <arpa/inet.h>
#include <sys/utsname.h>

#include <algorithm>
#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "base/file.h"
#include "base/text.h"

namespace perfmgr::http {
namespace {

constexpr size_t kShortestToken = 16;
constexpr std::string_view kHowToMakeToken =
    "Make one with: (umask 027; head -c 24 /dev/urandom | base64 > FILE)";

std::string read_token(const std::string& path) {
  const std::string token(trim(read_text_file(path, 4096)));
  const auto visible = [](char c) { return c > ' ' && c <= '~'; };
  if (token.size() < kShortestToken || !std::ranges::all_of(token, visible)) {
    throw Error("The token in {} must be one word of at least {} ASCII characters. {}", path,
                kShortestToken, kHowToMakeToken);
  }
  return token;
}

// Of "Name.:9315" or "[::1]:9315", the part that names the machine.
std::string host_name(std::string_view host) {
  if (host.starts_with('[')) return std::string(host.substr(1, host.find(']') - 1));
  host = host.substr(0, host.find(':'));
  if (host.ends_with('.')) host.remove_suffix(1);
  return lower_case(host);
}

// Takes the same time wherever the two differ.
bool same_secret(std::string_view offered, std::string_view secret) {
  size_t difference = offered.size() ^ secret.size();
  for (size_t i = 0; i < offered.size(); ++i) {
    difference |= uint8_t(offered[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

// Empty if it is not base64.
std::string from_base64(std::string text) {
  namespace iterators = boost::archive::iterators;
  using Decoder = iterators::transform_width<iterators::binary_from_base64<const char*>, 8, 6>;
  const size_t digits = text.find_last_not_of('=') + 1;
  text.resize((digits + 3) / 4 * 4, '=');  // the decoder reads whole groups of four
  try {
    return std::string(Decoder(text.data()), Decoder(text.data() + text.size()))
        .substr(0, digits * 6 / 8);
  } catch (const iterators::dataflow_exception&) {
    return {};
  }
}

// A bearer token, or the password of Basic authentication, which is what a browser can send.
std::string offered_token(std::string_view authorization) {
  const std::string scheme = lower_case(authorization.substr(0, authorization.find(' ')));
  const std::string_view value = trim(authorization.substr(scheme.size()));
  if (scheme == "bearer") return std::string(value);
  if (scheme != "basic") return {};
  const std::string pair = from_base64(std::string(value));
  return pair.substr(pair.find(':') + 1);
}

}  // namespace

bool is_ip_address(const std::string& text) {
  in6_addr ignored{};
  return inet_pton(AF_INET, text.c_str(), &ignored) == 1 ||
         inet_pton(AF_INET6, text.c_str(), &ignored) == 1;
}

Access::Access(const Settings& settings) {
  if (!settings.token_file.empty()) {
    token_ = read_token(settings.token_file);
  } else if (!settings.address.is_loopback()) {
    throw UsageError(
        "Other machines can reach {}, so it needs --token-file FILE. {}. Or give the port alone, "
        "to listen on loopback.",
        to_string(settings.address), kHowToMakeToken);
  }
  utsname system{};
  uname(&system);
  const std::string machine = host_name(system.nodename);
  hosts_ = {"localhost", settings.address.host, machine, machine.substr(0, machine.find('.'))};
  for (const std::string& host : settings.allowed_hosts) {
    if (host.find_first_of("/*, ") != std::string::npos) {
      throw UsageError("'{}' in allowed-hosts is not one host name, such as fabric.example.org.",
                       printable(host));
    }
    hosts_.push_back(host_name(host));
  }
}

void Access::admit(const Request& request) const {
  check_host(request);
  check_token(request);
  // Another site's page could not read the answer, but could keep the workers busy.
  if (request.header("sec-fetch-site") == "cross-site" &&
      request.header("sec-fetch-dest") != "document") {
    throw Refusal(Status::Forbidden,
                  "Pages of other sites may link here, but not fetch from here.");
  }
  if (request.method != "GET" && request.method != "HEAD") {
    throw Refusal(Status::MethodNotAllowed, "This server is read-only. Use GET.");
  }
}

// A web page reaches a private address by pointing a name of its own at it. It cannot do that with
// an IP address, so those all pass.
void Access::check_host(const Request& request) const {
  const std::string host = host_name(request.header("host"));
  if (host.empty()) throw Refusal(Status::BadRequest, "The request needs a Host header.");
  if (is_ip_address(host) || std::ranges::find(hosts_, host) != hosts_.end()) return;
  throw Refusal(Status::MisdirectedRequest,
                "This server does not answer to the name '{}'. Add it to allowed-hosts, or use the "
                "IP address.",
                printable(host));
}

void Access::check_token(const Request& request) const {
  if (token_.empty() || same_secret(offered_token(request.header("authorization")), token_)) return;
  throw Refusal(Status::Unauthorized,
                "The token is missing or wrong. Send 'Authorization: Bearer TOKEN', or give it as "
                "the password, with any user name.");
}

}  // namespace perfmgr::http
