#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "perfmgr/alerts/settings.h"
#include "perfmgr/alerts/source.h"

namespace perfmgr::alerts {

class DeliveryThread;

// Sends what the monitor has queued. Each destination has a thread and a connection of
// its own, so one that hangs holds up neither the others nor the caller. No call throws.
//
// Make it after the store and before the first commit, and destroy it before the store closes.
// Destroying it stops at once; what was not sent stays queued for the next run.
class Notifier {
 public:
  Notifier(Source source, const Settings& settings);
  ~Notifier();

  // Call after each commit, whether or not it succeeded.
  void wake();

  // For a run that is about to end by itself: returns once every destination has sent its queue or
  // failed, and after `limit` at the latest.
  void finish(Milliseconds limit, const std::stop_token& stop = {});

  void reconfigure(const Settings& settings);

 private:
  void stop_threads();

  Source source_;
  Settings settings_;
  std::vector<std::unique_ptr<DeliveryThread>> threads_;
};

}  // namespace perfmgr::alerts
