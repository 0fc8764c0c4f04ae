#pragma once

#include <list>

#include "storage/granularity.h"
#include "storage/samples/block_reader.h"
#include "storage/tables/port_directory.h"

namespace perfmgr::storage {

// Decodes many blocks, of a segment or of rollups, on a few threads, which take turns at the one
// connection.
class ParallelDecoder {
 public:
  struct Job {
    const BlockChoice* choice;
    Period period;
  };
  using Work = std::function<void(BlockReader& loaded, const BlockChoice&)>;
  struct Rollup {
    const Granularity* granularity;
    Time start;
    size_t first_cell;  // for the caller
  };
  // The sheet is null if it is damaged.
  using RollupWork = std::function<void(SheetReader*, const BlockChoice&, const Rollup&)>;

  ParallelDecoder(Database& database, ReadObserver& observer)
      : database_(database), observer_(observer) {}

  // Within the caller's transaction. If `parallel`, calls of `work` may overlap.
  void run(const Segment& segment, std::span<const Job> jobs, bool parallel, const Work& work);
  // Likewise, but calls for one block never overlap.
  void run(std::span<const Rollup> rollups, std::span<const BlockChoice> blocks, bool parallel,
           const RollupWork& work);

 private:
  struct Worker {
    Worker(Database& database, const ReadObserver& outer)
        : observer{outer.interrupt},
          reader(database, observer),
          rollups(database, "rollups", observer) {}
    ReadObserver observer;
    BlockReader reader;
    BlobTable rollups;
    SheetReader sheet;
  };

  // Calls it once on each thread, with the thread's number.
  void share(size_t threads, const std::function<void(Worker&, size_t)>& serve);

  Database& database_;
  ReadObserver& observer_;
  std::list<Worker> workers_;
};

}  // namespace perfmgr::storage
