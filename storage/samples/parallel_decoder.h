#pragma once

#include <list>

#include "storage/samples/block_reader.h"
#include "storage/tables/port_directory.h"

namespace perfmgr::storage {

// Decodes many blocks of a segment on a few threads, which take turns at the one connection.
class ParallelDecoder {
 public:
  struct Job {
    const BlockChoice* choice;
    Period period;
  };
  using Work = std::function<void(BlockReader& loaded, const BlockChoice&)>;

  ParallelDecoder(Database& database, ReadObserver& observer)
      : database_(database), observer_(observer) {}

  // Within the caller's transaction. If `parallel`, calls of `work` may overlap.
  void run(const Segment& segment, std::span<const Job> jobs, bool parallel, const Work& work);

 private:
  struct Worker {
    Worker(Database& database, const ReadObserver& outer)
        : observer{outer.interrupt}, reader(database, observer) {}
    ReadObserver observer;
    BlockReader reader;
  };

  Database& database_;
  ReadObserver& observer_;
  std::list<Worker> workers_;
};

}  // namespace perfmgr::storage
