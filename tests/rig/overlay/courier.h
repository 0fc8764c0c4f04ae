#pragma once

#include <condition_variable>
#include <mutex>
#include <queue>

#include "tests/rig/overlay/packet.h"

namespace rig {

// Delivers replies when they are due, on a thread that runs until ibsim ends. It also flushes the
// logs, since ibsim ends by being killed.
class Courier {
 public:
  Courier();

  // Never waits for room: ibsim would stop reading, which deadlocks a client with a large window.
  void post(int socket, const Packet& reply, Clock::time_point due);

 private:
  struct Delayed {
    Clock::time_point due;
    int socket;
    uint64_t generation;
    Packet packet;

    bool operator<(const Delayed& other) const { return due > other.due; }
  };

  void deliver();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::priority_queue<Delayed> waiting_;
};

}  // namespace rig
