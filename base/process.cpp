#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/text.h"

namespace perfmgr {
namespace {

[[noreturn]] void cannot_start(const ProcessRequest& request, int error) {
  throw Error("cannot run {}: {}", printable(request.arguments.front()), std::strerror(error));
}

// A file rather than a pipe: a child that never reads it neither blocks us nor raises SIGPIPE.
Descriptor input_file(const ProcessRequest& request) {
  Descriptor file(memfd_create("input", MFD_CLOEXEC));
  const std::string& input = request.input;
  if (!file || pwrite(file.get(), input.data(), input.size(), 0) != std::ssize(input)) {
    cannot_start(request, errno);
  }
  return file;
}

// Collects what a child writes to one of its streams.
class Capture {
 public:
  Capture(const ProcessRequest& request, std::string& text)
      : text_(text), limit_(request.output_limit) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) cannot_start(request, errno);
    own_end_ = Descriptor(ends[0]);
    child_end_ = Descriptor(ends[1]);
  }

  Descriptor take_child_end() { return std::move(child_end_); }
  pollfd watch() const { return {own_end_.get(), POLLIN, 0}; }
  bool ended() const { return !own_end_; }

  // Takes what is in the pipe now. If there is nothing though poll() spoke, the stream has ended.
  void drain() {
    int waiting = 0;
    if (ended() || ioctl(own_end_.get(), FIONREAD, &waiting) != 0 || waiting == 0) {
      own_end_ = Descriptor();
      return;
    }
    const size_t before = text_.size();
    text_.resize(before + waiting);
    const ssize_t got = read(own_end_.get(), text_.data() + before, waiting);
    text_.resize(std::min(before + std::max<ssize_t>(got, 0), limit_));
  }

 private:
  std::string& text_;
  size_t limit_;
  Descriptor own_end_;
  Descriptor child_end_;
};

// posix_spawn_file_actions_addclosefrom_np() would need glibc 2.34.
void close_other_descriptors(posix_spawn_file_actions_t& actions) {
  constexpr int kOpenedMeanwhile = 256;  // by other threads, which get the lowest free numbers
  int highest = 0;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    highest = std::max(highest, std::atoi(entry.path().filename().c_str()));
  }
  for (int number = 3; number <= highest + kOpenedMeanwhile; ++number) {
    posix_spawn_file_actions_addclose(&actions, number);
  }
}

// The child leads a process group, with default signal handling and only these three descriptors.
pid_t spawn(const ProcessRequest& request, const std::array<Descriptor, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i].get(), i);
  close_other_descriptors(actions);

  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  std::vector<char*> argv;
  for (const auto& argument : request.arguments)
    argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_start(request, error);
  return child;
}

void wait_for_output(Capture& output, Capture& errors) {
  // How soon a stop or an exit is noticed. Once both streams have ended, the exit is near.
  const int patience_ms = output.ended() && errors.ended() ? 2 : 20;
  std::array watched{output.watch(), errors.watch()};
  poll(watched.data(), watched.size(), patience_ms);
  if (watched[0].revents != 0) output.drain();
  if (watched[1].revents != 0) errors.drain();
}

}  // namespace

std::string ProcessResult::outcome() const {
  constexpr size_t kLongestLine = 300;
  std::string text = timed_out   ? "timed out"
                     : exit_code ? fmt::format("exited with {}", *exit_code)
                                 : "was ended by a signal";
  const std::string_view said = trim(errors);
  const std::string_view last_line = trim(said.substr(said.rfind('\n') + 1));
  if (!last_line.empty()) text += ": " + printable(last_line.substr(0, kLongestLine));
  return text;
}

ProcessResult run_process(const ProcessRequest& request, const std::stop_token& stop) {
  assert(!request.arguments.empty());
  ProcessResult result;
  Descriptor input = input_file(request);
  Capture output(request, result.output), errors(request, result.errors);
  const pid_t child =
      spawn(request, {std::move(input), output.take_child_end(), errors.take_child_end()});

  const Instant started = std::chrono::steady_clock::now();
  // Waits for the child, not for its streams: what it leaves running may keep them open.
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
    const auto elapsed = std::chrono::steady_clock::now() - started;
    result.timed_out = std::chrono::floor<Milliseconds>(elapsed) >= request.timeout;
    if (result.timed_out || stop.stop_requested()) {
      kill(-child, SIGKILL);
      kill(child, SIGKILL);  // in case it has left its group
      TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
      break;
    }
    wait_for_output(output, errors);
  }
  output.drain();
  errors.drain();
  if (ended == child && WIFEXITED(status)) result.exit_code = WEXITSTATUS(status);
  return result;
}

}  // namespace perfmgr
