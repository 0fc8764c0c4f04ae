#include "base/boot.h"

#include <fstream>
#include <string>

namespace perfmgr {
namespace {

// The first 48 bits of the kernel's UUID, all of which are random.
uint64_t read_id() {
  uint64_t first = 0;
  uint64_t second = 0;
  char dash = 0;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> std::hex >> first >> dash >> second;
  return first << 16 | second;
}

}  // namespace

Boot this_boot() {
  static const uint64_t kId = read_id();
  double seconds = 0;
  if (std::ifstream uptime("/proc/uptime"); uptime >> seconds) {
    return {kId, wall_time() - Milliseconds(int64_t(seconds * 1000))};
  }
  const Instant now = std::chrono::steady_clock::now();
  return {0, wall_time() - std::chrono::floor<Milliseconds>(now.time_since_epoch())};
}

}  // namespace perfmgr
