#include "storage/backup.h"
#include "storage/schema.h"
#include "storage/sqlite.h"
#include "storage/tables/registry.h"
#include "tests/storage/history.h"
#include "tests/support/catch.h"

namespace perfmgr::test {
namespace {

constexpr const char* kFixture = "tests/storage/format_1.db";
constexpr const char* kSecondFixture = "tests/storage/format_2.db";

// Two sealed segments and an open one, with a clear, a gap and an event.
void record_fixture(History& history) {
  history.record(70);
  history.now += 5s;
  SweepRecord record = history.next_sweep();
  record.samples[0].cleared = {Counter::SymbolErrors};
  record.samples[0].deltas[Counter::SymbolErrors] = 3;
  record.events = {{history.now, EventKind::Cleared, history.ports[0], {}, "symbol_errors"}};
  history.commit(record);
  history.record(50);
}

std::string schema_of(storage::Database& database) {
  auto text =
      database.query("SELECT group_concat(sql) FROM (SELECT sql FROM sqlite_master ORDER BY name)");
  text.step();
  return text.text(0);
}

}  // namespace

TEST_CASE("a file of each released format can be read and recorded into") {
  History history;
  record_fixture(history);
  const std::string fresh_schema = schema_of(history.store->database());
  history.path = history.folder.path("old.db");
  std::filesystem::copy_file(GENERATE(kFixture, kSecondFixture), history.path);
  history.reopen();
  CHECK(schema_of(history.store->database()) == fresh_schema);
  CHECK(same_tallies(history.store->ledger(), history.ledger));
  CHECK(*history.store->topology() == *history.topology);
  CHECK(*history.store->names() == *history.names);
  history.record(70);
  CHECK((history.stored_samples(history.everything()) == history.samples));
  CHECK((history.reader().totals(history.everything()).ports ==
         history.expected_totals(history.everything())));
  CHECK(history.reader().events(Period::everything()).size() == 1);
}

TEST_CASE("a file of format 1 is read and backed up as it is") {
  History history;
  record_fixture(history);
  history.path = history.folder.path("old.db");
  std::filesystem::copy_file(kFixture, history.path);
  auto reader = history.reader();
  CHECK(
      (reader.totals(history.everything()).ports == history.expected_totals(history.everything())));
  for (const storage::TableInfo& table : storage::all_tables()) {
    CHECK(reader.database().integer(fmt::format("SELECT count(*) FROM {}", table.name)));
  }
  storage::backup(history.path, history.folder.path("copy.db"));
  CHECK(reader.status().format == 1);
  history.path = history.folder.path("copy.db");
  CHECK(history.reader().status().format == storage::kFormat);
  CHECK((history.stored_samples(history.everything()) == history.samples));
}

TEST_CASE("a migration that fails leaves the file as it was") {
  ScratchFolder folder;
  std::filesystem::copy_file(kFixture, folder.path("old.db"));
  storage::Database database(folder.path("old.db"), storage::Access::Write);
  const std::string before = schema_of(database);
  sqlite3_commit_hook(
      database.handle(), [](void*) { return 1; }, nullptr);
  CHECK_THROWS(storage::migrate(database));
  CHECK(database.integer("PRAGMA user_version") == 1);
  CHECK(schema_of(database) == before);

  sqlite3_commit_hook(database.handle(), nullptr, nullptr);
  storage::migrate(database);
  storage::migrate(database);
  CHECK(database.integer("PRAGMA user_version") == storage::kFormat);
}

TEST_CASE("every table of a file is in the registry") {
  History history;
  std::set<std::string> registered, present;
  for (const storage::TableInfo& table : storage::all_tables()) registered.emplace(table.name);
  for (auto rows = history.store->database().query(
           "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'");
       rows.step();) {
    present.insert(rows.text(0));
  }
  registered.emplace("checksums");  // which is about the others
  CHECK(present == registered);
}

// Hidden: run it by its tag when a format is released.
TEST_CASE("the fixture of the current format is written", "[.fixture]") {
  History history;
  record_fixture(history);
  storage::backup(history.path, fmt::format("tests/storage/format_{}.db", storage::kFormat));
}

}  // namespace perfmgr::test
