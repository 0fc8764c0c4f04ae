#include "storage/schema.h"
#include "storage/store.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

using namespace perfmgr;
using namespace perfmgr::storage;

TEST_CASE("only the store's own connection moves the log into the file") {
  const test::ScratchFolder folder;
  const std::string path = folder.path("perfmgr.db");
  Store store(path, {}, {});
  const uint64_t before = file_size(path);
  Database other = open_database(path, Access::Write);
  other.run("INSERT INTO switch_map VALUES (zeroblob(5000000))");
  CHECK(file_size(path) == before);
  store.database().run("INSERT INTO switch_map VALUES ('')");
  CHECK(file_size(path) > 5'000'000);
}
