#include "storage/lock.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <climits>
#include <cstdlib>
#include <system_error>

#include "base/error.h"

// The lock is on a file of its own, because closing any descriptor of the database would drop
// SQLite's locks. Byte 0 excludes other daemons. A second range names the holder without a write
// that could fail or go stale: it starts at its PID namespace's number and is its PID long.
namespace perfmgr::storage {
namespace {

constexpr off_t kHolderStart = 2;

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

}  // namespace

DaemonLock::DaemonLock(const std::string& database_path) {
  const std::string path = lock_path(database_path);
  file_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  auto exclusion = range(0, 1);
  if (!file_ || fcntl(file_.get(), F_OFD_SETLK, &exclusion) != 0) {
    const std::string cause = std::generic_category().message(errno);
    const auto daemon = find_daemon(database_path);
    if (!daemon) throw Error("Cannot lock {}: {}. Run as the database's owner.", path, cause);
    throw Error("Another perfmgrd{} is already recording into {}. Stop it, or use another --db.",
                daemon->pid ? fmt::format(" (pid {})", *daemon->pid) : "", database_path);
  }
  auto holder = range(holder_start(), getpid());
  fcntl(file_.get(), F_OFD_SETLK, &holder);
  // One run as root must not lock the service's user out. Only root may give a file away.
  struct stat database {
  }, lock{};
  if (stat(database_path.c_str(), &database) != 0 || fstat(file_.get(), &lock) != 0) return;
  if (lock.st_nlink != 1) return;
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
  if (!held(holder) || holder.l_start != holder_start()) return RunningDaemon{};
  return RunningDaemon{int(holder.l_len)};
}

}  // namespace perfmgr::storage
