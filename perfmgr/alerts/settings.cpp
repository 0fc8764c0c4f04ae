#include "perfmgr/alerts/settings.h"

#include <fmt/ranges.h>
#include <syslog.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "base/text.h"
#include "perfmgr/alerts/message.h"
#include "perfmgr/health/settings.h"

namespace perfmgr::alerts {
namespace {

using config::Section;
using namespace std::chrono_literals;

// In the order of DestinationKind, less the log.
constexpr std::array<std::string_view, 8> kKinds{"syslog", "command", "webhook",   "alertmanager",
                                                 "slack",  "teams",   "pagerduty", "smtp"};

void allow_keys(const Section& section, std::vector<std::string_view> keys) {
  keys.insert(keys.end(), {"name", "severity"});
  section.allow_keys(keys);
}

void read_syslog(const Section& section, Destination& destination) {
  allow_keys(section, {"syslog", "socket"});
  constexpr std::array kFacilities{LOG_DAEMON, LOG_USER,   LOG_LOCAL0, LOG_LOCAL1, LOG_LOCAL2,
                                   LOG_LOCAL3, LOG_LOCAL4, LOG_LOCAL5, LOG_LOCAL6, LOG_LOCAL7};
  destination.facility = kFacilities.at(
      section.require("syslog").choice({"daemon", "user", "local0", "local1", "local2", "local3",
                                        "local4", "local5", "local6", "local7"}));
  if (const auto* socket = section.find("socket")) destination.socket = socket->text();
}

void read_command(const Section& section, Destination& destination) {
  allow_keys(section, {"command", "timeout", "labels"});
  const Section& command = section.require("command");
  for (const Section& word : command.items()) destination.arguments.push_back(word.text());
  if (destination.arguments.empty() || destination.arguments[0].empty())
    command.fail("the program is missing.");
  if (command.is_value() && command.text().find(' ') != std::string::npos) {
    command.fail("no shell is used, so write it as a list: [PROGRAM, ARGUMENT, ...].");
  }
}

// `keys` are those that this kind has beside what all with a URL have.
void read_endpoint(const Section& section, std::vector<std::string_view> keys,
                   Destination& destination) {
  keys.insert(keys.end(), {"timeout", "ca-file"});
  allow_keys(section, keys);
  http_client::Endpoint& endpoint = destination.endpoint;
  endpoint.url = section.require(keys.front()).as([&](const std::string& url) {
    if (destination.kind == DestinationKind::Smtp) return http_client::smtp_url(url);
    http_client::check_url(url);
    if (destination.kind == DestinationKind::Alertmanager)
      return http_client::with_path(url, "/api/v2/alerts");
    return destination.kind == DestinationKind::PagerDuty
               ? http_client::with_path(url, "/v2/enqueue")
               : url;
  });
  if (const auto* file = section.find("ca-file")) endpoint.ca_file = file->text();
  if (const auto* file = section.find("token-file")) endpoint.token_file = file->text();
  if (const auto* file = section.find("basic-auth-file")) {
    if (!endpoint.token_file.empty()) file->fail("give either this or token-file.");
    endpoint.basic_auth_file = file->text();
  }
  if (const auto* resend = section.find("resend")) destination.resend = resend->duration(100ms);
}

std::string read_address(const Section& section, std::string_view text) {
  const std::string address(trim(text));
  const auto plain = [](char c) { return c > ' ' && c <= '~' && !std::strchr("<>(),;:\"\\", c); };
  if (address.empty() || !std::ranges::all_of(address, plain)) {
    section.fail(
        fmt::format("'{}' is not a plain mail address, such as hpc@example.org.", address));
  }
  return address;
}

void read_smtp(const Section& section, Destination& destination) {
  read_endpoint(section, {"smtp", "to", "from", "basic-auth-file"}, destination);
  const Section& to = section.require("to");
  for (const Section& item : to.items()) {
    std::istringstream addresses(item.text());
    for (std::string address; std::getline(addresses, address, ',');) {
      destination.to.push_back(read_address(item, address));
    }
  }
  if (destination.to.empty()) to.fail("the address is missing.");
  const Section* from = section.find("from");
  destination.from = from ? read_address(*from, from->text()) : "perfmgr@" + this_host();
}

void read_kind(const Section& section, std::string_view kind, Destination& destination) {
  switch (destination.kind) {
    case DestinationKind::Syslog:
      return read_syslog(section, destination);
    case DestinationKind::Command:
      return read_command(section, destination);
    case DestinationKind::Webhook:
      return read_endpoint(section, {kind, "labels", "token-file", "basic-auth-file"}, destination);
    case DestinationKind::Alertmanager:
      return read_endpoint(section, {kind, "labels", "token-file", "basic-auth-file", "resend"},
                           destination);
    case DestinationKind::PagerDuty:
      read_endpoint(section, {kind, "labels", "routing-key-file"}, destination);
      destination.routing_key_file = section.require("routing-key-file").text();
      return;
    case DestinationKind::Smtp:
      return read_smtp(section, destination);
    default:
      return read_endpoint(section, {kind}, destination);
  }
}

void read_labels(const Section& labels, Destination& destination) {
  for (const Section& label : labels.entries()) {
    const std::string& name = label.key();
    if (name.empty() || (name[0] >= '0' && name[0] <= '9') ||
        lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos) {
      label.fail("a label's name has letters, digits and '_', and does not start with a digit.");
    }
    if (destination.kind == DestinationKind::Alertmanager &&
        std::ranges::count(kOwnLabels, name) > 0) {
      label.fail("perfmgr sets this label itself; choose another name.");
    }
    destination.labels[name] = printable(label.text());
  }
}

std::string default_name(const Destination& destination, std::string_view kind) {
  if (destination.kind == DestinationKind::Syslog) return std::string(kind);
  return fmt::format("{} {}", kind,
                     destination.kind == DestinationKind::Command
                         ? destination.arguments[0]
                         : http_client::origin_of(destination.endpoint.url));
}

Destination read_destination(const Section& section) {
  const auto* kind = std::ranges::find_if(kKinds, [&](auto key) { return section.find(key); });
  if (kind == kKinds.end()) {
    const std::string hint =
        section.entries().empty() ? "" : did_you_mean(section.entries()[0].key(), kKinds);
    section.fail(fmt::format("a route needs one of the keys {}.{}", fmt::join(kKinds, ", "), hint));
  }
  Destination destination{.kind = static_cast<DestinationKind>(kind - kKinds.begin() + 1)};
  read_kind(section, *kind, destination);
  const Section* name = section.find("name");
  destination.name = printable(name ? name->text() : default_name(destination, *kind));
  if (const auto* least = section.find("severity"))
    destination.least = health::read_severity(*least);
  if (const auto* timeout = section.find("timeout")) destination.timeout = timeout->duration(1ms);
  destination.endpoint.timeout = destination.timeout;
  if (const auto* labels = section.find("labels")) read_labels(*labels, destination);
  return destination;
}

}  // namespace

Settings read_settings(const Section& configuration) {
  Settings settings;
  const Section* alerts = configuration.find("alerts");
  if (!alerts) return settings;
  for (const Section& item : alerts->items()) {
    Destination destination = read_destination(item);
    const std::string wanted = destination.name;
    for (int n = 2;
         std::ranges::count(settings.destinations, destination.name, &Destination::name) > 0; ++n) {
      if (const auto* name = item.find("name")) name->fail("another route has this name.");
      destination.name = fmt::format("{} ({})", wanted, n);
    }
    settings.destinations.push_back(std::move(destination));
  }
  return settings;
}

}  // namespace perfmgr::alerts
