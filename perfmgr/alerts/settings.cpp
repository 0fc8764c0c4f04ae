#include "perfmgr/alerts/settings.h"

#include <syslog.h>

#include <algorithm>

#include "base/text.h"
#include "perfmgr/alerts/message.h"
#include "perfmgr/health/settings.h"

namespace perfmgr::alerts {
namespace {

using config::Section;
using namespace std::chrono_literals;

// In the order of RouteKind, less the log.
constexpr std::array<std::string_view, 4> kKinds{"syslog", "command", "webhook", "alertmanager"};

void allow_route_keys(const Section& section, std::vector<std::string_view> keys) {
  keys.insert(keys.end(), {"name", "severity"});
  section.allow_keys(keys);
}

void read_syslog(const Section& section, Route& route) {
  allow_route_keys(section, {"syslog", "socket"});
  constexpr std::array kFacilities{LOG_DAEMON, LOG_USER,   LOG_LOCAL0, LOG_LOCAL1, LOG_LOCAL2,
                                   LOG_LOCAL3, LOG_LOCAL4, LOG_LOCAL5, LOG_LOCAL6, LOG_LOCAL7};
  route.facility = kFacilities.at(
      section.require("syslog").choice({"daemon", "user", "local0", "local1", "local2", "local3",
                                        "local4", "local5", "local6", "local7"}));
  if (const auto* socket = section.find("socket")) route.socket = socket->text();
}

void read_command(const Section& section, Route& route) {
  allow_route_keys(section, {"command", "timeout", "labels"});
  const Section& command = section.require("command");
  for (const Section& word : command.items()) route.arguments.push_back(word.text());
  if (route.arguments.empty() || route.arguments[0].empty())
    command.fail("the program is missing.");
  if (command.is_value() && command.text().find(' ') != std::string::npos) {
    command.fail("no shell is used, so write it as a list: [PROGRAM, ARGUMENT, ...].");
  }
}

void read_endpoint(const Section& section, std::string_view kind, Route& route) {
  const bool resends = route.kind == RouteKind::Alertmanager;
  std::vector<std::string_view> keys{kind,      "timeout",    "labels",
                                     "ca-file", "token-file", "basic-auth-file"};
  if (resends) keys.emplace_back("resend");
  allow_route_keys(section, keys);
  http_client::Endpoint& endpoint = route.endpoint;
  endpoint.url = section.require(kind).as([&](const std::string& url) {
    http_client::check_url(url);
    return resends ? http_client::with_path(url, "/api/v2/alerts") : url;
  });
  if (const auto* file = section.find("ca-file")) endpoint.ca_file = file->text();
  if (const auto* file = section.find("token-file")) endpoint.token_file = file->text();
  if (const auto* file = section.find("basic-auth-file")) {
    if (!endpoint.token_file.empty()) file->fail("give either this or token-file.");
    endpoint.basic_auth_file = file->text();
  }
  if (const auto* resend = section.find("resend")) route.resend = resend->duration(100ms);
}

void read_labels(const Section& labels, Route& route) {
  for (const Section& label : labels.entries()) {
    const std::string& name = label.key();
    if (name.empty() || (name[0] >= '0' && name[0] <= '9') ||
        lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos) {
      label.fail("a label's name has letters, digits and '_', and does not start with a digit.");
    }
    if (route.kind == RouteKind::Alertmanager && std::ranges::count(kOwnLabels, name) > 0) {
      label.fail("perfmgr sets this label itself; choose another name.");
    }
    route.labels[name] = printable(label.text());
  }
}

std::string default_name(const Route& route, std::string_view kind) {
  if (route.kind == RouteKind::Syslog) return std::string(kind);
  return fmt::format("{} {}", kind,
                     route.kind == RouteKind::Command ? route.arguments[0]
                                                      : http_client::origin_of(route.endpoint.url));
}

Route read_route(const Section& section) {
  const auto* kind = std::ranges::find_if(kKinds, [&](auto key) { return section.find(key); });
  if (kind == kKinds.end()) {
    const std::string hint =
        section.entries().empty() ? "" : did_you_mean(section.entries()[0].key(), kKinds);
    section.fail("a route needs one of the keys syslog, command, webhook and alertmanager." + hint);
  }
  Route route{.kind = static_cast<RouteKind>(kind - kKinds.begin() + 1)};
  if (route.kind == RouteKind::Syslog) {
    read_syslog(section, route);
  } else if (route.kind == RouteKind::Command) {
    read_command(section, route);
  } else {
    read_endpoint(section, *kind, route);
  }
  const Section* name = section.find("name");
  route.name = printable(name ? name->text() : default_name(route, *kind));
  if (const auto* least = section.find("severity")) route.least = health::read_severity(*least);
  if (const auto* timeout = section.find("timeout")) route.timeout = timeout->duration(1ms);
  route.endpoint.timeout = route.timeout;
  if (const auto* labels = section.find("labels")) read_labels(*labels, route);
  return route;
}

}  // namespace

Settings read_settings(const Section& configuration) {
  Settings settings;
  const Section* alerts = configuration.find("alerts");
  if (!alerts) return settings;
  for (const Section& item : alerts->items()) {
    Route route = read_route(item);
    const std::string wanted = route.name;
    for (int n = 2; std::ranges::count(settings.routes, route.name, &Route::name) > 0; ++n) {
      if (const auto* name = item.find("name")) name->fail("another route has this name.");
      route.name = fmt::format("{} ({})", wanted, n);
    }
    settings.routes.push_back(std::move(route));
  }
  return settings;
}

}  // namespace perfmgr::alerts
