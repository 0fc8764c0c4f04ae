#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "base/time.h"

namespace perfmgr::storage {

// Notices a disk that hangs, on which a call neither ends nor fails. For any thread.
class DiskWatch {
 public:
  // It opens the database now and then, so that a hang is noticed between sweeps too.
  explicit DiskWatch(std::string database);

  // The writer calls this before each step of its work, and end_writing() before it rests.
  void begin_writing() { writing_since_ = std::chrono::steady_clock::now(); }
  void end_writing() { writing_since_ = Instant::max(); }

  // How long the disk has kept a call waiting; 0 if that is within reason. It never waits itself.
  Milliseconds hung_for() const;

 private:
  void probe(const std::string& database, const std::stop_token& stop);

  std::atomic<Instant> writing_since_ = Instant::max();
  std::atomic<Instant> opening_since_ = Instant::max();
  std::jthread thread_;
};

}  // namespace perfmgr::storage
