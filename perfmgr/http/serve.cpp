#include "perfmgr/http/serve.h"

#include <csignal>

#include "base/units.h"
#include "naming/switch_map.h"
#include "perfmgr/http/server.h"
#include "storage/disk_probe.h"
#include "storage/disk_watch.h"
#include "storage/reader.h"

namespace perfmgr::http {
namespace {

constexpr const char* kDefaultAddress = "9316";  // beside the daemon's usual port

Settings settings_of(const Arguments& arguments) {
  Settings settings{.address = parse_address(arguments.get_or("listen", kDefaultAddress)),
                    .token_file = arguments.get_or("token-file", ""),
                    .job_owners = arguments.has("job-owners")};
  const std::span<const std::string> hosts = arguments.all("allowed-hosts");
  settings.allowed_hosts.assign(hosts.begin(), hosts.end());
  if (const auto timeout = arguments.get("query-timeout")) {
    settings.limits.query_timeout = parse_duration(*timeout);
  }
  return settings;
}

}  // namespace

CommandSpec serve_command() {
  return {
      .name = "serve",
      .summary = "Serve the web page and the JSON API, without a daemon",
      .options = {{"listen", "[HOST:]PORT", "Where to listen; a bare port is on loopback",
                   kDefaultAddress},
                  {"token-file", "FILE", "The token that clients must send; needed off loopback"},
                  {.name = "allowed-hosts",
                   .value_name = "NAME",
                   .help = "Another name that clients reach this machine by",
                   .repeatable = true},
                  {.name = "job-owners", .help = "Serve the owners and names of Slurm's jobs"},
                  {"query-timeout", "DURATION", "The longest that an answer may take",
                   format_duration(Limits().query_timeout)}},
      .examples = {{"perfmgr-query --db site.db serve", "Look at a copy sent from a site"}}};
}

int serve(const Arguments& arguments, const std::string& database,
          const std::string& node_name_map) {
  const Settings settings = settings_of(arguments);
  // A wrong path should fail now, and not in each request.
  storage::require_answering_disk(database);
  storage::Reader(database).status();
  if (!node_name_map.empty()) naming::read_switch_map(node_name_map);

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const storage::DiskWatch disk(database);
  const Server server(settings, database, {}, node_name_map, nullptr,
                      [&] { return disk.hung_for(); });
  int received = 0;
  sigwait(&signals, &received);
  return 0;
}

}  // namespace perfmgr::http
