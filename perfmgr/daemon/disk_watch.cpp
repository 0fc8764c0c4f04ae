#include "perfmgr/daemon/disk_watch.h"

#include "perfmgr/mad/clock.h"
#include "storage/disk_probe.h"
#include "storage/schema.h"

namespace perfmgr::daemon {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds kTimeBetweenProbes = 3s;
// A wait for another program's lock ends in an error of its own.
constexpr Milliseconds kLongestWrite = storage::Database::kUsualLockWait + 5s;

}  // namespace

DiskWatch::DiskWatch(std::string database)
    : thread_(
          [this, path = std::move(database)](const std::stop_token& stop) { probe(path, stop); }) {}

Milliseconds DiskWatch::hung_for() const {
  const Instant now = std::chrono::steady_clock::now();
  const auto beyond = [&](Instant since, Milliseconds limit) {
    return since < now - limit ? std::chrono::floor<std::chrono::seconds>(now - since) : 0s;
  };
  return std::max(beyond(writing_since_, kLongestWrite),
                  beyond(opening_since_, storage::kLongestOpen));
}

void DiskWatch::probe(const std::string& database, const std::stop_token& stop) {
  for (SystemClock clock;;) {
    clock.sleep_until(clock.now() + kTimeBetweenProbes, stop);
    if (stop.stop_requested()) return;
    opening_since_ = clock.now();
    storage::try_to_open(database);
    opening_since_ = Instant::max();
  }
}

}  // namespace perfmgr::daemon
