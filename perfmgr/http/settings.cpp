#include "perfmgr/http/settings.h"

#include <arpa/inet.h>

#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "perfmgr/http/access.h"

namespace perfmgr::http {

bool Address::is_loopback() const {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return false;
}

Address parse_address(std::string_view text) {
  text = trim(text);
  const auto mistake = [&](std::string_view problem) {
    return UsageError(
        "'{}' {}. Write an address like 9315, mgmt1:9315, 0.0.0.0:9315 or [::1]:9315.",
        printable(text), problem);
  };
  const size_t colon = text.rfind(':');
  const std::string_view port = text.substr(colon + 1);
  Address address;
  const auto [end, error] = std::from_chars(port.begin(), port.end(), address.port);
  if (error != std::errc() || end != port.end())
    throw mistake("does not end in a port, 0 to 65535");
  if (colon == std::string_view::npos) return address;

  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const std::string name = lower_case(host);
  if (bracketed ? !is_ip_address(name)
                : name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") != name.npos) {
    throw mistake("does not start with a host name or an IP address");
  }
  if (name != "localhost") address.host = name.empty() ? "0.0.0.0" : name;
  return address;
}

std::string to_string(const Address& address) {
  return address.host.find(':') == std::string::npos
             ? fmt::format("{}:{}", address.host, address.port)
             : fmt::format("[{}]:{}", address.host, address.port);
}

void check(const Settings& settings) { const Access checked(settings); }

}  // namespace perfmgr::http
