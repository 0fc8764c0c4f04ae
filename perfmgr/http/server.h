#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "perfmgr/http/settings.h"
#include "perfmgr/metrics/live_state.h"

namespace perfmgr::http {

// The read-only HTTP interface: /metrics, /api/v1, /healthz and the web page.
class Server {
 public:
  // Listens at once, on threads of its own. Throws Error. With no `live` there is no /metrics.
  // A `node_name_map` is laid over the stored names in reports. Long answers pause for most of
  // the time while `sweep_is_urgent`. While `disk_hung_for` is not 0, all but the page is refused.
  Server(const Settings& settings, const std::string& database, metrics::LiveStateSource live,
         const std::string& node_name_map = {}, const std::atomic<bool>* sweep_is_urgent = nullptr,
         std::function<Milliseconds()> disk_hung_for = {});
  // Drops the requests under way.
  ~Server();

  // Takes a new token, host names and query timeout; requests under way go on. Throws Error.
  void reconfigure(const Settings& settings);

  // "http://127.0.0.1:9315/", with the port that it really has.
  std::string url() const;

 private:
  class Router;
  std::unique_ptr<Router> router_;
};

}  // namespace perfmgr::http
