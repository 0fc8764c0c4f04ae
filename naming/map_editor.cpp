#include "naming/map_editor.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"

namespace perfmgr::naming {
namespace {

namespace fs = std::filesystem;

// Also to a file that is yet to be made, which fs::canonical will not do.
fs::path follow_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

bool write_all(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file, text.data(), text.size()));
    if (written < 0) return false;
    text.remove_prefix(written);
  }
  return true;
}

bool copy_ownership(const std::string& path, int file) {
  struct stat old {};
  if (stat(path.c_str(), &old) != 0) return fchmod(file, 0644) == 0;
  return fchown(file, old.st_uid, old.st_gid) == 0 && fchmod(file, old.st_mode & 07777) == 0;
}

}  // namespace

MapEditor::MapEditor(const std::string& path) : path_(follow_links(path)) {
  const fs::path folder = fs::absolute(path_).parent_path();
  folder_ = Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // NFS cannot lock a folder. An edit is atomic even so.
  flock(folder_.get(), LOCK_EX);
  if (access(path_.c_str(), F_OK) != 0 && errno == ENOENT) return;
  if (!fs::is_regular_file(path_)) throw Error("cannot edit {}: it is not a regular file.", path_);
  lines_ = parse_map_lines(read_text_file(path_, kLargestMapFile));
}

void MapEditor::add(Guid node, std::string_view name) {
  lines_.push_back(parse_map_line(format_map_line(node, name)));
}

void MapEditor::replace(Guid former, Guid node, std::string_view name) {
  const std::string entry = format_map_line(node, name);
  if (former != node && std::ranges::count(lines_, former, &MapLine::guid) > 0) remove(node);
  if (std::ranges::count(lines_, former, &MapLine::guid) == 0) former = node;
  auto line = std::ranges::find(lines_, former, &MapLine::guid);
  if (line == lines_.end()) return add(node, name);

  const std::string comment = line->comment;
  const std::string commented = comment.empty() ? entry : entry + "  " + comment;
  if (commented.size() > kLongestMapLine) {
    line = std::next(lines_.insert(line, parse_map_line(comment)));
  }
  *line = parse_map_line(commented.size() > kLongestMapLine ? entry : commented);
  const auto repeats = [&](const MapLine& later) { return later.guid == former; };
  lines_.erase(std::remove_if(std::next(line), lines_.end(), repeats), lines_.end());
}

bool MapEditor::remove(Guid node) {
  return std::erase_if(lines_, [&](const MapLine& line) { return line.guid == node; }) > 0;
}

void MapEditor::save() const {
  std::string text;
  for (const MapLine& line : lines_) text.append(line.text) += '\n';
  const auto failure = [&] {
    const char* advice = errno == ENOENT ? " Create its folder, or name another map."
                         : errno == EACCES || errno == EPERM ? " Run this as its owner or as root."
                                                             : "";
    return Error("cannot write {}: {}. It is unchanged.{}", path_, std::strerror(errno), advice);
  };
  // Renaming would get round a file that was made read-only on purpose.
  if (access(path_.c_str(), W_OK) != 0 && errno != ENOENT) throw failure();
  std::string draft = path_ + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) throw failure();
  if (!write_all(file.get(), text) || !copy_ownership(path_, file.get()) ||
      fsync(file.get()) != 0 || rename(draft.c_str(), path_.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    errno = cause;
    throw failure();
  }
  fsync(folder_.get());
}

}  // namespace perfmgr::naming
