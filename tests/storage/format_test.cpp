#include "storage/backup.h"
#include "storage/schema.h"
#include "tests/storage/history.h"
#include "tests/support/catch.h"

namespace perfmgr::test {
namespace {

constexpr const char* kFixture = "tests/storage/format_1.db";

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

TEST_CASE("a file of format 1 can be read and recorded into") {
  History history;
  record_fixture(history);
  const std::string fresh_schema = schema_of(history.store->database());
  history.path = history.folder.path("old.db");
  std::filesystem::copy_file(kFixture, history.path);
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

TEST_CASE("a migration runs the scripts that a file has not had, all or none") {
  ScratchFolder folder;
  std::filesystem::copy_file(kFixture, folder.path("old.db"));
  storage::Database database(folder.path("old.db"), storage::Access::Write);
  std::vector scripts(storage::migrations().begin(), storage::migrations().end());
  scripts.emplace_back("ALTER TABLE events ADD COLUMN note DEFAULT 7");
  scripts.emplace_back("DROP TABLE missing");
  CHECK_THROWS_WITH(storage::migrate(database, scripts), mentions("missing"));
  CHECK(database.integer("PRAGMA user_version") == 1);

  scripts.pop_back();
  storage::migrate(database, scripts);
  storage::migrate(database, scripts);
  CHECK(database.integer("PRAGMA user_version") == storage::current_format() + 1);
  CHECK(database.integer("SELECT note FROM events") == 7);
}

// Hidden: run it by its tag when a format is released.
TEST_CASE("the fixture of the current format is written", "[.fixture]") {
  History history;
  record_fixture(history);
  storage::backup(history.path,
                  fmt::format("tests/storage/format_{}.db", storage::current_format()));
}

}  // namespace perfmgr::test
