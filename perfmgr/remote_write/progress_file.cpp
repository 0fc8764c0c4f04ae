#include "perfmgr/remote_write/progress_file.h"

#include <charconv>
#include <cstring>
#include <fstream>
#include <utility>

#include "base/log.h"
#include "base/text.h"

namespace perfmgr::remote_write {

std::optional<Time> ProgressFile::load() const {
  std::ifstream file(path_);
  if (!file) return std::nullopt;
  std::string line;
  std::getline(file, line);
  const std::string_view digits = trim(line);
  int64_t milliseconds = -1;
  const char* end = std::from_chars(digits.begin(), digits.end(), milliseconds).ptr;
  const Time time{Milliseconds(milliseconds)};
  if (end == digits.end() && Period::everything().contains(time)) return time;
  log::warning("{} should hold milliseconds since 1970. Remote write starts from now.", path_);
  return std::nullopt;
}

void ProgressFile::save(Time time) {
  const std::string draft = path_ + ".new";
  std::ofstream file(draft);
  file << time.time_since_epoch().count() << '\n';
  file.close();
  const bool failed = !file || std::rename(draft.c_str(), path_.c_str()) != 0;
  if (!std::exchange(failing_, failed) && failed) {
    log::warning("Cannot write {}: {}. After a restart, some samples will be sent again.", path_,
                 std::strerror(errno));
  }
}

}  // namespace perfmgr::remote_write
