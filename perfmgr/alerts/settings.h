#pragma once

#include <map>
#include <string>
#include <vector>

#include "fabric/incident.h"
#include "perfmgr/config/section.h"
#include "perfmgr/http_client/client.h"

namespace perfmgr::alerts {

enum class RouteKind : uint8_t { Log, Syslog, Command, Webhook, Alertmanager };

// One way to tell people of incidents.
struct Route {
  RouteKind kind = RouteKind::Log;
  std::string name = "log";  // unique; what is still to be sent is stored under it
  Severity least = Severity::Warning;
  Milliseconds timeout{10'000};
  int facility = 0;                           // syslog
  std::string socket = "/dev/log";            // syslog
  std::vector<std::string> arguments;         // command
  http_client::Endpoint endpoint;             // webhook and Alertmanager
  Milliseconds resend{60'000};                // Alertmanager
  std::map<std::string, std::string> labels;  // added to everything that is sent as JSON

  bool operator==(const Route&) const = default;
};

struct Settings {
  // The first is always the program's own log, which under systemd is the journal.
  std::vector<Route> routes{Route{}};

  bool operator==(const Settings&) const = default;
};

// The `alerts` key of the whole configuration, which may lack it. Throws UsageError.
Settings read_settings(const config::Section& configuration);

}  // namespace perfmgr::alerts
