#include "perfmgr/daemon/signals.h"

#include <csignal>
#include <cstdlib>
#include <optional>

#include "base/log.h"
#include "base/time.h"

namespace perfmgr::daemon {
namespace {

constexpr Milliseconds kTimeToStop{4700};

sigset_t handled_signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGUSR1}) sigaddset(&set, number);
  return set;
}

}  // namespace

Signals::Signals() {
  // Writes then fail, and say why.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const sigset_t set = handled_signals();
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  thread_ = std::thread([this] { listen(); });
}

Signals::~Signals() {
  done_ = true;
  pthread_kill(thread_.native_handle(), SIGUSR1);
  thread_.join();
}

void Signals::listen() {
  const sigset_t set = handled_signals();
  const timespec tenth_of_a_second{0, 100'000'000};
  std::optional<Instant> deadline;
  while (!done_) {
    const int number = sigtimedwait(&set, nullptr, deadline ? &tenth_of_a_second : nullptr);
    const Instant now = std::chrono::steady_clock::now();
    if (number == SIGHUP) reload_ = true;
    if (number == SIGUSR1) sweep_ = true;
    if ((number == SIGTERM || number == SIGINT) && !deadline) {
      deadline = now + kTimeToStop;
      stop_.request_stop();
    }
    if (deadline && now >= *deadline) {
      log::error(
          "The disk has not taken the last sweep in time; the next run's first sample covers it");
      std::_Exit(EXIT_FAILURE);
    }
  }
}

}  // namespace perfmgr::daemon
