#include "storage/backup.h"
#include "tests/storage/history.h"
#include "tests/support/catch.h"

namespace perfmgr::test {
namespace {

// SQLite follows a blob's pages without reading them, wherever one lies right after another.
constexpr const char* kOverflow = "pagetype = 'overflow' AND in_chain AND next != pageno + 1";
constexpr const char* kLeaf = "pagetype = 'leaf' AND path != '/000/'";

// The first such page of the table, in the order of its keys.
void wipe_page(History& history, std::string_view table, std::string_view kind) {
  history.store->close();
  const auto offset = history.store->database().integer(fmt::format(
      "SELECT (pageno - 1) * pgsize FROM (SELECT *, lead(pageno) OVER tree AS next, "
      "lead(path) OVER tree NOT GLOB '*+000000' AND lead(pagetype) OVER tree = 'overflow' AS "
      "in_chain FROM dbstat WHERE name = '{}' WINDOW tree AS (ORDER BY path)) WHERE {} "
      "ORDER BY path",
      table, kind));
  REQUIRE(offset);
  history.store.reset();
  std::fstream(history.path).seekp(*offset) << std::string(2048, '\0');
}

size_t samples_of_first_port(const History& history) {
  return history.stored_samples(history.everything()).at(history.ports[0]).size();
}

}  // namespace

TEST_CASE("a wiped page costs the chunks on it, and a backup is sound again") {
  History history(40);
  history.record(900);
  wipe_page(history, "chunks", GENERATE(kOverflow, kLeaf));
  const size_t remaining = samples_of_first_port(history);
  CHECK(remaining >= 899 - 8 * 60);  // a leaf has room for the starts of eight
  CHECK(remaining < 899);
  auto checker = history.reader();
  checker.verify();
  CHECK_FALSE(checker.damage().empty());

  storage::backup(history.path, history.folder.path("saved.db"));
  history.path = history.folder.path("saved.db");
  auto reader = history.reader();
  CHECK(intact(reader.database()));
  CHECK(reader.status().damaged_chunks > 0);
  CHECK(samples_of_first_port(history) == remaining);
}

TEST_CASE("a wiped page does not stop the purging, and an event tells of it") {
  History history(40, {.interval = 1min}, {10h, 11h, 12h, 20h, 0, 0});
  history.record(780);
  const auto [name, kind] = GENERATE(table<std::string, std::string>(
      {{"chunks", kOverflow}, {"chunks", kLeaf}, {"rollups", kLeaf}, {"sweeps", kLeaf}}));
  INFO(name << ' ' << kind);
  wipe_page(history, name, kind);
  history.reopen();
  history.record(720);
  CHECK(
      history.reader().events(Period::everything(), {.kinds = {EventKind::DamagedChunk}}).size() ==
      1);
  storage::Database& database = history.store->database();
  const int64_t pages = *database.integer("PRAGMA page_count");
  history.record(240);
  CHECK(*database.integer("PRAGMA page_count") <= pages + pages / 50);
  auto reader = history.reader();
  CHECK(reader.status().minutes->since > history.now - 12h);
  const storage::SampleQuery recent{history.ports, {history.now - 3h, history.now}};
  CHECK((reader.totals(recent).ports == history.expected_totals(recent)));
}

}  // namespace perfmgr::test
