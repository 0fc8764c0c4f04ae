#include "storage/samples/parallel_decoder.h"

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

size_t threads_for(std::span<const ParallelDecoder::Job> jobs) {
  static const size_t kCores =
      std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMostThreads);
  size_t ports = 0;
  for (const auto& job : jobs) ports += job.choice->targets.size();
  return std::clamp<size_t>(ports / kPortsPerThread, 1, kCores);
}

}  // namespace

void ParallelDecoder::run(const Segment& segment, std::span<const Job> jobs, bool parallel,
                          const Work& work) {
  const size_t threads = parallel ? threads_for(jobs) : 1;
  while (workers_.size() < threads) workers_.emplace_back(database_, observer_);
  std::mutex connection;
  const auto serve = [&](Worker& worker) {
    for (std::unique_lock turn(connection); !jobs.empty(); turn.lock()) {
      const Job job = jobs.front();
      // Left empty if loading throws, which stops the others too.
      const auto rest = std::exchange(jobs, {}).subspan(1);
      worker.reader.load(segment, job.choice->block, job.period);
      jobs = rest;
      turn.unlock();
      work(worker.reader, *job.choice);
    }
  };
  std::vector<std::future<void>> others;
  for (auto worker = std::next(workers_.begin()); others.size() + 1 < threads; ++worker) {
    others.push_back(std::async(std::launch::async, serve, std::ref(*worker)));
  }
  serve(workers_.front());
  for (auto& other : others) other.get();
  for (Worker& worker : workers_) {
    observer_.damage.merge(worker.observer.damage);
    observer_.skipped += std::exchange(worker.observer.skipped, 0);
  }
}

}  // namespace perfmgr::storage
