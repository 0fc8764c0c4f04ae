#include "storage/status.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

namespace perfmgr::storage {

uint64_t file_size(const std::string& path) {
  struct stat file {};
  return stat(path.c_str(), &file) == 0 ? file.st_size : 0;
}

DiskUse disk_use(const std::string& path) {
  struct statvfs disk {};
  statvfs(path.c_str(), &disk);
  return {file_size(path) + file_size(path + "-wal"), uint64_t{disk.f_bavail} * disk.f_frsize};
}

}  // namespace perfmgr::storage
