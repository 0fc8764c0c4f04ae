#pragma once

#include "storage/database.h"

// What people do to the files behind SQLite's back, and it would not notice. All throw Error.
namespace perfmgr::storage {

// Before the first read. A backup that is put in a history's place must not meet the old one's log,
// which SQLite would write into it. Nor may a file be used without its log: by a hard link, or
// from another host.
void require_own_log(Database& database);

// Commits to a file that has been deleted or replaced would succeed, and be lost.
void require_in_place(Database& database);

// The files of a writer's log. If they are deleted, its commits reach no reader and no later run.
class LogFiles {
 public:
  // After the connection has read something, which makes them.
  explicit LogFiles(Database& database);
  bool in_place() const;

 private:
  std::string database_;
  std::pair<uint64_t, uint64_t> inodes_;
};

}  // namespace perfmgr::storage
