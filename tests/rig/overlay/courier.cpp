#include "tests/rig/overlay/courier.h"

#include <poll.h>
#include <sys/prctl.h>

#include <cstdio>
#include <thread>

#include "tests/rig/overlay/clients.h"

namespace rig {

Courier::Courier() {
  std::thread([this] { deliver(); }).detach();
}

void Courier::post(int socket, const Packet& reply, Clock::time_point due) {
  const uint64_t generation = clients::generation(socket);
  const std::lock_guard lock(mutex_);
  if (waiting_.empty() || due < waiting_.top().due) {
    if (due <= Clock::now() && clients::try_send(socket, generation, reply)) return;
    wake_.notify_one();
  }
  waiting_.push({due, socket, generation, reply});
}

void Courier::deliver() {
  prctl(PR_SET_TIMERSLACK, 10000);
  std::unique_lock lock(mutex_);
  for (auto flush_at = Clock::now();;) {
    if (const auto now = Clock::now(); now >= flush_at) {
      fflush(nullptr);
      flush_at = now + std::chrono::milliseconds(50);
    } else if (const auto due = waiting_.empty() ? flush_at : waiting_.top().due; due > now) {
      wake_.wait_until(lock, std::min(due, flush_at));
    } else {
      const Delayed next = waiting_.top();
      waiting_.pop();
      lock.unlock();
      pollfd room{next.socket, POLLOUT, 0};
      while (!clients::try_send(next.socket, next.generation, next.packet)) poll(&room, 1, 100);
      lock.lock();
    }
  }
}

}  // namespace rig
