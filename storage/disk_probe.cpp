#include "storage/disk_probe.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/descriptor.h"
#include "base/units.h"
#include "storage/schema.h"

namespace perfmgr::storage {

void try_to_open(const std::string& path) {
  try {
    open_database(path, Access::Read);
  } catch (const Error&) {
    // An error is an answer too, and whoever needs the file will meet it.
    return;
  }
}

void require_answering_disk(const std::string& path) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return;
  const Descriptor reading(ends[0]);
  const pid_t child = fork();
  if (child == 0) {
    // Whoever reads the program's output must not wait for this process.
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(ends[1], stream);
    try_to_open(path);
    _exit(0);
  }
  close(ends[1]);
  if (child < 0) return;
  pollfd ended{.fd = reading.get(), .events = POLLIN};
  if (poll(&ended, 1, int(Milliseconds(kLongestOpen).count())) != 0) {
    waitpid(child, nullptr, 0);
    return;
  }
  kill(child, SIGKILL);
  throw Error("{} did not open within {}: its disk hangs, or another program keeps it locked.",
              path, format_duration(kLongestOpen));
}

}  // namespace perfmgr::storage
