#include "storage/schema.h"
#include "storage/tables/health_incidents.h"
#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

using namespace perfmgr;
using namespace perfmgr::test;

TEST_CASE("a log that a half-read query keeps growing is an incident") {
  Lab lab;
  lab.settings.run.interval = 1min;
  lab.record(2);
  storage::Database& database = lab.run().store().database();
  storage::Database reader = storage::open_database(database.path(), storage::Access::Read);
  storage::Statement rows = reader.query("SELECT * FROM sweeps");
  REQUIRE(rows.step());
  for (int i = 0; i < 14; ++i) {
    database.run("INSERT INTO events VALUES (NULL, 0, '', 0, 0, 0, 0, zeroblob(10000000))");
  }
  lab.record(8);
  CHECK(std::ranges::count(storage::open_incidents(database), Rule::LogGrowing, &Incident::rule) ==
        1);
}
