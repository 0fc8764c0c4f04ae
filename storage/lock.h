#pragma once

#include <optional>
#include <string>

#include "base/descriptor.h"

namespace perfmgr::storage {

// Makes its holder the one daemon of a database. The kernel releases it however the process ends.
class DaemonLock {
 public:
  // Throws Error if another holds it.
  explicit DaemonLock(const std::string& database_path);

 private:
  Descriptor file_;
};

struct RunningDaemon {
  std::optional<int> pid;  // none if it runs in another PID namespace, such as a container's
};

// The daemon that is recording into a database, if any. Needs read permission only.
std::optional<RunningDaemon> find_daemon(const std::string& database_path);

}  // namespace perfmgr::storage
