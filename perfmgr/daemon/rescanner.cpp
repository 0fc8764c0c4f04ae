#include "perfmgr/daemon/rescanner.h"

#include "base/error.h"
#include "base/log.h"

namespace perfmgr::daemon {

void Rescanner::tend(Milliseconds interval) {
  const Instant now = std::chrono::steady_clock::now();
  if (auto outcome = outcome_.take()) {
    thread_.join();
    last_ended_ = now;
    view_.scan_ended(std::move(*outcome));
  }
  const bool due = requested_ || (interval.count() > 0 && now >= last_ended_ + interval);
  if (!due || thread_.joinable() || view_.has_unmerged_scan()) return;
  requested_ = false;
  view_.scan_started();
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::optional<Topology> scan;
    try {
      scan = source_.scan(stop);
      log::debug("Scanned {} nodes", scan->nodes().size());
    } catch (const Error& error) {
      if (!stop.stop_requested()) log::warning("The scan failed: {}", error.what());
    }
    outcome_.put(std::move(scan));
  });
}

}  // namespace perfmgr::daemon
