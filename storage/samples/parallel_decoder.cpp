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

// Rollups are fetched this many at a time, so that threads seldom wait for the connection.
constexpr size_t kRollupsPerTurn = 32;

size_t threads_for(size_t ports) {
  static const size_t kCores =
      std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMostThreads);
  return std::clamp<size_t>(ports / kPortsPerThread, 1, kCores);
}

}  // namespace

void ParallelDecoder::share(size_t threads, const std::function<void(Worker&, size_t)>& serve) {
  while (workers_.size() < threads) workers_.emplace_back(database_, observer_);
  std::vector<std::future<void>> others;
  for (auto worker = std::next(workers_.begin()); others.size() + 1 < threads; ++worker) {
    others.push_back(std::async(std::launch::async, serve, std::ref(*worker), others.size() + 1));
  }
  serve(workers_.front(), 0);
  for (auto& other : others) other.get();
  for (Worker& worker : workers_) {
    observer_.damage.merge(worker.observer.damage);
    observer_.skipped += std::exchange(worker.observer.skipped, 0);
  }
}

void ParallelDecoder::run(const Segment& segment, std::span<const Job> jobs, bool parallel,
                          const Work& work) {
  size_t ports = 0;
  for (const Job& job : jobs) ports += job.choice->targets.size();
  std::mutex connection;
  share(parallel ? threads_for(ports) : 1, [&](Worker& worker, size_t) {
    for (std::unique_lock turn(connection); !jobs.empty(); turn.lock()) {
      const Job job = jobs.front();
      // Left empty if loading throws, which stops the others too.
      const auto rest = std::exchange(jobs, {}).subspan(1);
      worker.reader.load(segment, job.choice->block, job.period);
      jobs = rest;
      turn.unlock();
      work(worker.reader, *job.choice);
    }
  });
}

void ParallelDecoder::run(std::span<const Rollup> rollups, std::span<const BlockChoice> blocks,
                          bool parallel, const RollupWork& work) {
  // A rollup of a whole block takes about as long as the samples of one port.
  const size_t threads =
      parallel ? std::min(threads_for(rollups.size() * blocks.size()), blocks.size()) : 1;
  std::mutex connection;
  const auto read = [&](Worker& worker, const Rollup& rollup, std::span<const BlockChoice> some,
                        std::span<Bytes> blobs) {
    const auto id = [&](size_t i) {
      return rollup.granularity->row_id(rollup.start, some[i].block);
    };
    std::array<BlobTable::Outcome, kRollupsPerTurn> outcomes{};
    std::unique_lock turn(connection);
    for (size_t i = 0; i < some.size(); ++i) {
      outcomes[i] = worker.rollups.read(
          id(i), [&](ByteView blob) { blobs[i].assign(blob.begin(), blob.end()); });
    }
    turn.unlock();
    for (size_t i = 0; i < some.size(); ++i) {
      if (outcomes[i] == BlobTable::Outcome::Missing) continue;
      const bool sound =
          outcomes[i] == BlobTable::Outcome::Used && worker.rollups.attempt(id(i), [&] {
            worker.sheet.open(blobs[i]);
            work(&worker.sheet, some[i], rollup);
          });
      if (!sound) work(nullptr, some[i], rollup);
    }
  };
  share(threads, [&](Worker& worker, size_t number) {
    std::array<Bytes, kRollupsPerTurn> blobs;
    const size_t first = number * blocks.size() / threads;
    const size_t end = (number + 1) * blocks.size() / threads;
    for (const Rollup& rollup : rollups) {
      for (size_t next = first; next < end; next += kRollupsPerTurn) {
        read(worker, rollup, blocks.subspan(next, std::min(kRollupsPerTurn, end - next)), blobs);
      }
    }
  });
}

}  // namespace perfmgr::storage
