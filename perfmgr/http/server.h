#pragma once

#include <memory>
#include <string>

#include "perfmgr/http/settings.h"
#include "perfmgr/metrics/live_state.h"

namespace perfmgr::http {

// The read-only HTTP interface: /metrics, /api/v1, /healthz and the web page.
class Server {
 public:
  // Listens at once, on threads of its own. Throws Error. With no `live` there is no /metrics.
  // A `node_name_map` is laid over the stored names in reports.
  Server(const Settings& settings, const std::string& database, metrics::LiveStateSource live,
         const std::string& node_name_map = {});
  // Drops the requests under way.
  ~Server();

  // "http://127.0.0.1:9315/", with the port that it really has.
  std::string url() const;

 private:
  class Router;
  std::unique_ptr<Router> router_;
};

}  // namespace perfmgr::http
