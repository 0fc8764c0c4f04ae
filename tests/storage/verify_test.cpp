#include <sys/stat.h>

#include "storage/backup.h"
#include "storage/schema.h"
#include "tests/storage/history.h"
#include "tests/support/catch.h"

namespace perfmgr::test {
namespace {

std::string damage_in(const std::string& path) {
  storage::Reader reader(path);
  reader.verify();
  std::string all;
  for (const std::string& damage : reader.damage()) all += damage;
  return all;
}

// One file with no log.
std::string copy_of(const History& history, const std::string& name = "copy.db") {
  storage::backup(history.path, history.folder.path(name));
  return history.folder.path(name);
}

}  // namespace

TEST_CASE("checksums hold through purging, renaming, a failed commit and another writer") {
  History history(
      4, {.interval = 10s},
      {.samples = 20min, .minutes = 1h, .hours = 1h, .events = 1h, .min_free_bytes = 0});
  history.record(300);
  history.topology = std::make_shared<Topology>(star_topology(5));
  Names names = *history.names;
  names.begin()->second.mapped = "renamed";
  history.names = std::make_shared<Names>(names);
  CHECK_THROWS(history.store->commit(history.next_sweep(), [](auto&) { throw Error("no"); }));
  history.record(800);
  storage::open_database(history.path, storage::Access::Write)
      .run("INSERT INTO silences VALUES (NULL, 'leaf', '', NULL, 1, 2, '')");
  CHECK(damage_in(history.path).empty());
  CHECK(damage_in(copy_of(history)).empty());
}

TEST_CASE("a changed value or a lost row is found, and a backup does not hide it") {
  History history;
  history.record(150);
  const auto [name, change] = GENERATE(table<std::string, std::string>(
      {{"ports", "UPDATE ports SET id = id + 1 WHERE id = 2"},
       {"links", "UPDATE links SET lanes = 1"},
       {"names", "UPDATE names SET host = 'node9' WHERE host = 'node1'"},
       {"chunks", "DELETE FROM chunks WHERE id = (SELECT min(id) FROM chunks)"}}));
  storage::Database(history.path, storage::Access::Write).execute(change);
  CHECK_THAT(damage_in(history.path), mentions("Table " + name));
  if (name != "chunks") CHECK(storage::Reader(copy_of(history)).status().damaged_chunks == 1);
}

TEST_CASE("a file of format 1 says what cannot be checked") {
  CHECK_THAT(storage::Reader("tests/storage/format_1.db").verify().at(0), mentions("format 1"));
}

TEST_CASE("a file that is cut short says so, and does not advise a backup") {
  History history;
  history.record(150);
  const std::string copy = copy_of(history);
  std::filesystem::resize_file(copy, std::filesystem::file_size(copy) / 2);
  CHECK_THROWS_WITH(storage::Reader(copy), mentions("cut short") && !mentions("backup"));
}

TEST_CASE("a backup is no more open than its source or the umask") {
  History history;
  history.record(2);
  const auto mode_of_copy = [&](mode_t source, mode_t mask) {
    chmod(history.path.c_str(), source);
    const mode_t before = umask(mask);
    const std::string copy = copy_of(history, fmt::format("{}-{}.db", source, mask));
    umask(before);
    return mode_t(std::filesystem::status(copy).permissions());
  };
  CHECK(mode_of_copy(0640, 022) == 0640);
  CHECK(mode_of_copy(0600, 022) == 0600);
  CHECK(mode_of_copy(0640, 077) == 0600);
}

}  // namespace perfmgr::test
