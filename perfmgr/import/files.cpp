#include "perfmgr/import/files.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

namespace perfmgr::imports {
namespace {

namespace fs = std::filesystem;

// In the order in which they are read.
enum class Kind : uint8_t { DbCsv, Topology, Cables, Routes };

std::optional<Kind> kind_of(const fs::path& path, std::string_view start) {
  const auto has = [&](std::string_view mark) { return start.find(mark) != start.npos; };
  const std::string extension = path.extension();
  if (extension == ".db_csv" || has("START_NODES")) return Kind::DbCsv;
  if (extension == ".cables" || (has("Port=") && has("\nVendor:"))) return Kind::Cables;
  if (has("switchguid=") || has("caguid=") || has("Topology file: generated"))
    return Kind::Topology;
  if (has("Unicast lids") || has("dump_ucast_routes")) return Kind::Routes;
  if (has(" - SW ") || has(" - CA ") || has(" -> new Switch {")) return Kind::Topology;
  return {};
}

struct Entry {
  Kind kind;
  fs::path path;
  std::shared_ptr<TextFile> piped;  // what can be read only once
};

class Listing {
 public:
  void add_named(const fs::path& path) {
    if (!fs::is_directory(path)) return add_file(path, true);
    const size_t before = recognised_;
    constexpr size_t kMostFiles = 100'000;
    size_t files = 0;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (++files > kMostFiles) throw Error("{} has over {} files.", path.string(), kMostFiles);
      if (entry.is_regular_file()) add_file(entry.path(), false);
    }
    if (recognised_ == before) {
      throw Error("{} has no ibdiagnet2.db_csv, output of ibnetdiscover or forwarding tables.",
                  path.string());
    }
  }

  std::map<fs::path, std::vector<Entry>> folders;

 private:
  void add_file(const fs::path& path, bool named) {
    Entry entry{.path = path};
    std::string start;
    if (named) {
      auto file = std::make_shared<TextFile>(TextFile::open(path));
      start = file->start();
      if (!fs::is_regular_file(path)) entry.piped = std::move(file);
    } else {
      // A folder may hold anything, and what is not ours need not even be text.
      std::ifstream stream(path);
      if (!stream) TextFile::open(path);  // which says why
      start.resize(8192);
      start.resize(stream.read(start.data(), std::ssize(start)).gcount());
      std::erase(start, '\0');  // which makes UTF-16 recognisable
    }
    const auto kind = kind_of(path, start);
    // A shell's * names all of ibdiagnet's files. Any other that is named may be a bare net file.
    if (!kind && (!named || path.filename().string().starts_with("ibdiagnet2."))) return;
    entry.kind = kind.value_or(Kind::Topology);
    ++recognised_;
    const fs::path absolute = fs::absolute(path).lexically_normal();
    if (seen_.insert(absolute).second) folders[absolute.parent_path()].push_back(std::move(entry));
  }

  std::set<fs::path> seen_;
  size_t recognised_ = 0;
};

Found read(const Entry& entry) {
  constexpr Parsed (*kParsers[])(TextFile&) = {parse_db_csv, parse_topology, parse_cables,
                                               parse_routes};
  const auto file =
      entry.piped ? entry.piped : std::make_shared<TextFile>(TextFile::open(entry.path));
  struct stat status {};
  const bool has_time = !entry.piped && stat(entry.path.c_str(), &status) == 0;
  return {kParsers[size_t(entry.kind)](*file), entry.path,
          has_time ? Time(std::chrono::seconds(status.st_mtime)) : wall_time()};
}

void add_companion(const Entry& entry, Found& found) {
  Found more = read(entry);
  found.snapshot.add(std::move(more.snapshot));
  if (!found.time) found.time = more.time;
}

bool has_topology(const Entry& entry) { return entry.kind <= Kind::Topology; }

// Files of one run share their stem. The others belong to the folder's topology if it has just one.
std::vector<Entry> read_folder(std::vector<Entry> entries,
                               const std::function<void(Found)>& visit) {
  std::ranges::sort(entries, {},
                    [](const Entry& entry) { return std::tie(entry.kind, entry.path); });
  std::vector<std::vector<Entry>> runs;
  std::map<fs::path, size_t> by_stem;
  std::vector<Entry> loose;
  for (const Entry& entry : entries) {
    const auto same = by_stem.find(entry.path.stem());
    if (has_topology(entry)) {
      // ibdiagnet writes the same fabric again as ibdiagnet2.ibnetdiscover.
      if (same != by_stem.end() && runs[same->second][0].kind < entry.kind) continue;
      by_stem[entry.path.stem()] = runs.size();
      runs.push_back({entry});
    } else {
      (same != by_stem.end() ? runs[same->second]
       : runs.size() == 1    ? runs[0]
                             : loose)
          .push_back(entry);
    }
  }
  for (const std::vector<Entry>& run : runs) {
    Found found = read(run[0]);
    for (const Entry& entry : std::span(run).subspan(1)) add_companion(entry, found);
    visit(std::move(found));
  }
  return loose;
}

}  // namespace

void for_each_snapshot(std::span<const std::string> paths,
                       const std::function<void(Found)>& visit) {
  Listing listing;
  try {
    for (const std::string& path : paths) listing.add_named(path == "-" ? "/dev/stdin" : path);
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot read {}: {}", error.path1().string(), error.code().message());
  }
  if (listing.folders.empty()) throw Error("none of these files is ibdiagnet2.db_csv. Give that.");
  std::vector<std::vector<Entry>> loose;
  for (auto& folder : listing.folders)
    loose.push_back(read_folder(std::move(folder.second), visit));
  for (const std::vector<Entry>& entries : loose) {
    if (entries.empty()) continue;
    Found found = read(entries[0]);
    for (const Entry& entry : std::span(entries).subspan(1)) add_companion(entry, found);
    visit(std::move(found));
  }
}

}  // namespace perfmgr::imports
