#include "storage/status.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include <filesystem>

namespace perfmgr::storage {

uint64_t file_size(const std::string& path) {
  struct stat file {};
  return stat(path.c_str(), &file) == 0 ? file.st_size : 0;
}

DiskUse disk_use(const std::string& path) {
  struct statvfs disk {};
  // Of the folder, or a file that has been moved away would seem to be on a full disk.
  std::error_code unknown;
  const auto file = std::filesystem::weakly_canonical(std::filesystem::absolute(path), unknown);
  statvfs(file.parent_path().c_str(), &disk);
  return {file_size(path) + file_size(path + "-wal"), uint64_t{disk.f_bavail} * disk.f_frsize};
}

}  // namespace perfmgr::storage
