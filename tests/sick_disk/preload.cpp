// For LD_PRELOAD. Files in the working directory change what the disk seems to do:
//   hang  while it exists, SQLite's files do not open and its writes do not end
//   nfs   every file system is NFS
#include <dlfcn.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <cstring>

namespace {

bool exists(const char* path) { return access(path, F_OK) == 0; }

void wait_for_disk() {
  while (exists("hang")) usleep(20'000);
}

template <typename Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" {

int open64(const char* path, int flags, unsigned mode) {
  if (std::strstr(path, ".db")) wait_for_disk();
  return original<decltype(open64)>("open64")(path, flags, mode);
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  wait_for_disk();
  return original<decltype(pwrite64)>("pwrite64")(file, bytes, size, offset);
}

int statfs(const char* path, struct statfs* system) noexcept {
  constexpr int kNfs = 0x6969;
  const int result = original<int(const char*, struct statfs*)>("statfs")(path, system);
  if (exists("nfs")) system->f_type = kNfs;
  return result;
}
}
