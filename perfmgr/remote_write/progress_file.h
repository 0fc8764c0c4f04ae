#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace perfmgr::remote_write {

// The time before which everything has been sent. It has a file of its own beside the database, so
// that the sender never competes with the one writer.
class ProgressFile {
 public:
  explicit ProgressFile(const std::string& database) : path_(database + ".sent") {}

  // None if the file is missing or makes no sense.
  std::optional<Time> load() const;
  // A failure is only logged: the cost is samples sent twice after a restart.
  void save(Time time);

 private:
  std::string path_;
  bool failing_ = false;
};

}  // namespace perfmgr::remote_write
