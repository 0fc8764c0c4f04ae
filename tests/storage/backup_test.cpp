#include "storage/backup.h"

#include "tests/storage/history.h"
#include "tests/support/catch.h"

namespace perfmgr::test {

TEST_CASE("a backup taken while recording is one file that can be recorded into") {
  History history(70);
  history.record(150);
  const std::string copy = history.folder.path("copy.db");
  storage::backup(history.path, copy);
  CHECK_THROWS_WITH(storage::backup(history.path, copy), mentions("exists already"));
  for (const auto& file : std::filesystem::directory_iterator(history.folder.path(""))) {
    CHECK_FALSE(file.path().string().starts_with(copy + "."));
    CHECK_FALSE(file.path().string().starts_with(copy + "-"));
  }
  history.path = copy;
  history.reopen();
  CHECK(same_tallies(history.store->ledger(), history.ledger));
  history.record(100);
  CHECK((history.stored_samples(history.everything()) == history.samples));
  CHECK((history.reader().totals(history.everything()).ports ==
         history.expected_totals(history.everything())));
}

TEST_CASE("a backup of one period answers for that period alone") {
  History history(8);
  history.record(1000);
  const auto then = history.topology;
  history.topology = std::make_shared<Topology>(star_topology(9));
  history.record(1);
  const Period period = GENERATE(Period{kMidnight + 250'500ms, kMidnight + 640s},
                                 Period{kMidnight + 970s, kMidnight + 990s});
  history.store->database().run("INSERT INTO switch_map VALUES ('/site/secret')");
  const auto expected = history.stored_samples({history.ports, period});
  const std::string copy = history.folder.path("copy.db");
  storage::backup(history.path, copy, period);
  history.path = copy;
  auto reader = history.reader();
  CHECK(reader.status().excerpt == period);
  CHECK(reader.database().integer("SELECT count(*) FROM chunks") <= 7);
  CHECK_FALSE(reader.database().integer("SELECT 1 FROM switch_map"));
  CHECK(reader.topology(period.until) == *then);
  CHECK((history.stored_samples(history.everything()) == expected));
  CHECK((reader.totals(history.everything()).ports ==
         history.expected_totals({history.ports, period})));
  CHECK_THROWS_WITH(history.reopen(), mentions("backup of one period"));
}

TEST_CASE("a backup of a period that was not recorded is refused, and leaves nothing") {
  History history;
  history.record(10);
  ScratchFolder elsewhere;
  CHECK_THROWS_WITH(storage::backup(history.path, elsewhere.path("copy.db"),
                                    Period{kMidnight - 2h, kMidnight - 1h}),
                    mentions("nothing from that period"));
  CHECK(std::filesystem::is_empty(elsewhere.path("")));
}

}  // namespace perfmgr::test
