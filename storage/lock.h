#pragma once

#include <optional>
#include <string>

#include "base/descriptor.h"

namespace perfmgr::storage {

// Makes its holder the one daemon of a database. The kernel releases it however the process ends.
class DaemonLock {
 public:
  // Throws Error if another holds it.
  // Destroy it after this process's connections to the file, since it would drop their locks.
  explicit DaemonLock(const std::string& database_path);

  // Makes the lock file again if it has been deleted, since find_daemon() goes by that.
  void restore_file();

 private:
  void lock_file();

  std::string database_path_;
  Descriptor database_;
  Descriptor file_;
};

struct RunningDaemon {
  std::optional<int> pid;  // none if it runs in another PID namespace, such as a container's
};

// The daemon that is recording into a database, if any. Needs read permission only.
std::optional<RunningDaemon> find_daemon(const std::string& database_path);

// The host that last recorded into a database on a network file system, unless it is this one.
std::optional<std::string> recording_host(const std::string& database_path);

}  // namespace perfmgr::storage
