#include "storage/lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "base/boot.h"
#include "base/error.h"

// A lock on the database itself excludes other daemons, by whichever name they know it. Readers
// cannot look at that, because closing any descriptor of the database would drop SQLite's locks, so
// byte 0 of a file of its own is locked too. A second range there names the holder without a write
// that could fail or go stale: it starts at its PID namespace's number and is its PID long. On a
// network file system the file holds the host's boot number and name.
namespace perfmgr::storage {
namespace {

constexpr off_t kHolderStart = 2;
// Beyond the bytes that SQLite locks.
constexpr off_t kDatabaseByte = off_t{1} << 48;

bool on_network(const std::string& path) {
  // NFS, Lustre, GPFS, BeeGFS, CephFS, PanFS, WekaFS, CIFS, SMB2, GFS2, OCFS2 and FUSE.
  constexpr std::array<uint32_t, 12> kTypes{0x6969,     0x0bd00bd0, 0x47504653, 0x19830326,
                                            0x00c36400, 0xaad7aaea, 0x18031977, 0xff534d42,
                                            0xfe534d42, 0x01161970, 0x7461636f, 0x65735546};
  struct statfs system {};
  return statfs(path.c_str(), &system) == 0 && std::ranges::count(kTypes, uint32_t(system.f_type));
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string lock_path(const std::string& database_path) {
  char resolved[PATH_MAX];
  return (realpath(database_path.c_str(), resolved) ? resolved : database_path) + "-lock";
}

off_t holder_start() {
  struct stat pid_namespace {};
  stat("/proc/self/ns/pid", &pid_namespace);
  return kHolderStart + off_t(pid_namespace.st_ino);
}

struct flock range(off_t start, off_t length) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
}

Error second_daemon(const std::string& database_path, const RunningDaemon& daemon) {
  return Error("Another perfmgrd{} is already recording into {}. Stop it, or use another --db.",
               daemon.pid ? fmt::format(" (pid {})", *daemon.pid) : "", database_path);
}

}  // namespace

DaemonLock::DaemonLock(const std::string& database_path)
    : database_path_(database_path), database_(open(database_path.c_str(), O_RDWR | O_CLOEXEC)) {
  auto exclusion = range(kDatabaseByte, 1);
  if (fcntl(database_.get(), F_OFD_SETLK, &exclusion) != 0 &&
      (errno == EAGAIN || errno == EACCES)) {
    throw second_daemon(database_path, find_daemon(database_path).value_or(RunningDaemon()));
  }
  lock_file();
}

void DaemonLock::restore_file() {
  struct stat held {};
  if (fstat(file_.get(), &held) == 0 && held.st_nlink > 0 &&
      access(lock_path(database_path_).c_str(), F_OK) == 0) {
    return;
  }
  lock_file();
}

void DaemonLock::lock_file() {
  const std::string path = lock_path(database_path_);
  file_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  auto exclusion = range(0, 1);
  if (!file_ || fcntl(file_.get(), F_OFD_SETLK, &exclusion) != 0) {
    const std::string cause = std::generic_category().message(errno);
    const auto daemon = find_daemon(database_path_);
    if (!daemon) throw Error("Cannot lock {}: {}. Run as the database's owner.", path, cause);
    throw second_daemon(database_path_, *daemon);
  }
  auto holder = range(holder_start(), getpid());
  fcntl(file_.get(), F_OFD_SETLK, &holder);
  // One run as root must not lock the service's user out. Only root may give a file away.
  struct stat database {
  }, lock{};
  if (stat(database_path_.c_str(), &database) != 0 || fstat(file_.get(), &lock) != 0) return;
  if (lock.st_nlink != 1) return;
  if (on_network(path)) std::ofstream(path) << this_boot().id << ' ' << host_name() << '\n';
  fchmod(file_.get(), database.st_mode & 0666);
  [[maybe_unused]] const int given = fchown(file_.get(), database.st_uid, database.st_gid);
}

std::optional<RunningDaemon> find_daemon(const std::string& database_path) {
  const Descriptor file(open(lock_path(database_path).c_str(), O_RDONLY | O_CLOEXEC));
  const auto held = [&](struct flock& probe) {
    return fcntl(file.get(), F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
  };
  auto exclusion = range(0, 1);
  if (!file || !held(exclusion)) return {};
  auto holder = range(kHolderStart, 0);
  if (!held(holder) || holder.l_start != holder_start() || recording_host(database_path))
    return RunningDaemon{};
  return RunningDaemon{int(holder.l_len)};
}

std::optional<std::string> recording_host(const std::string& database_path) {
  if (!on_network(database_path)) return {};
  uint64_t boot = 0;
  std::string host;
  std::ifstream(lock_path(database_path)) >> boot >> host;
  // A container has a name of its own, but shares its host's memory.
  if (host.empty() || host == host_name() || boot == this_boot().id) return {};
  return host;
}

}  // namespace perfmgr::storage
