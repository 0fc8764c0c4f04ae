#pragma once

#include <map>
#include <string>
#include <vector>

#include "fabric/incident.h"
#include "perfmgr/config/section.h"
#include "perfmgr/http_client/client.h"

namespace perfmgr::alerts {

enum class DestinationKind : uint8_t {
  Log,
  Syslog,
  Command,
  Webhook,
  Alertmanager,
  Slack,
  Teams,
  PagerDuty,
  Smtp
};

// One way to tell people of incidents.
struct Destination {
  DestinationKind kind = DestinationKind::Log;
  std::string name = "log";  // unique; what is still to be sent is stored under it
  Severity least = Severity::Warning;
  Milliseconds timeout{10'000};
  int facility = 0;                           // syslog
  std::string socket = "/dev/log";            // syslog
  std::vector<std::string> arguments;         // command
  http_client::Endpoint endpoint;             // all that have a URL
  Milliseconds resend{60'000};                // Alertmanager
  std::string routing_key_file;               // PagerDuty
  std::string from;                           // SMTP
  std::vector<std::string> to;                // SMTP
  std::map<std::string, std::string> labels;  // added to everything that is sent as JSON

  bool operator==(const Destination&) const = default;
};

struct Settings {
  // The first is always the program's own log, which under systemd is the journal.
  std::vector<Destination> destinations{Destination{}};

  bool operator==(const Settings&) const = default;
};

// The `alerts` key of the whole configuration, which may lack it. Throws UsageError.
Settings read_settings(const config::Section& configuration);

}  // namespace perfmgr::alerts
