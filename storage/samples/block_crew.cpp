#include "storage/samples/block_crew.h"

#include <algorithm>
#include <future>
#include <mutex>
#include <thread>

namespace perfmgr::storage {
namespace {

// Beyond this many, they mostly wait for the connection.
constexpr size_t kMostThreads = 4;
// Decoding this many ports takes about ten times as long as starting a thread.
constexpr size_t kPortsPerThread = 1000;

size_t threads_for(std::span<const BlockCrew::Job> jobs) {
  static const size_t kCores =
      std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMostThreads);
  size_t ports = 0;
  for (const auto& job : jobs) ports += job.choice->targets.size();
  return std::clamp<size_t>(ports / kPortsPerThread, 1, kCores);
}

}  // namespace

void BlockCrew::run(const Segment& segment, std::span<const Job> jobs, bool parallel,
                    const Work& work) {
  const size_t threads = parallel ? threads_for(jobs) : 1;
  while (members_.size() < threads) members_.emplace_back(database_, watch_);
  std::mutex connection;
  const auto serve = [&](Member& member) {
    for (std::unique_lock turn(connection); !jobs.empty(); turn.lock()) {
      const Job job = jobs.front();
      // Left empty if loading throws, which stops the others too.
      const auto rest = std::exchange(jobs, {}).subspan(1);
      member.reader.load(segment, job.choice->block, job.period);
      jobs = rest;
      turn.unlock();
      work(member.reader, *job.choice);
    }
  };
  std::vector<std::future<void>> others;
  for (auto member = std::next(members_.begin()); others.size() + 1 < threads; ++member) {
    others.push_back(std::async(std::launch::async, serve, std::ref(*member)));
  }
  serve(members_.front());
  for (auto& other : others) other.get();
  for (Member& member : members_) {
    watch_.damage.merge(member.watch.damage);
    watch_.skipped += std::exchange(member.watch.skipped, 0);
  }
}

}  // namespace perfmgr::storage
