#include "storage/disk_watch.h"

#include <condition_variable>

#include "storage/disk_probe.h"
#include "storage/schema.h"

namespace perfmgr::storage {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds kTimeBetweenProbes = 3s;
// A wait for another program's lock ends in an error of its own.
constexpr Milliseconds kLongestWrite = Database::kUsualLockWait + 5s;

}  // namespace

DiskWatch::DiskWatch(std::string database)
    : thread_(
          [this, path = std::move(database)](const std::stop_token& stop) { probe(path, stop); }) {}

Milliseconds DiskWatch::hung_for() const {
  const Instant now = std::chrono::steady_clock::now();
  const auto beyond = [&](Instant since, Milliseconds limit) {
    return since < now - limit ? std::chrono::floor<std::chrono::seconds>(now - since) : 0s;
  };
  return std::max(beyond(writing_since_, kLongestWrite), beyond(opening_since_, kLongestOpen));
}

void DiskWatch::probe(const std::string& database, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopping;
  while (
      !stopping.wait_for(lock, stop, kTimeBetweenProbes, [&] { return stop.stop_requested(); })) {
    opening_since_ = std::chrono::steady_clock::now();
    try_to_open(database);
    opening_since_ = Instant::max();
  }
}

}  // namespace perfmgr::storage
