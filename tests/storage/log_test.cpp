#include <unistd.h>

#include <filesystem>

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

TEST_CASE("a reader without locks fails rather than read a file that has changed") {
  if (geteuid() != 0) return;  // it takes root to read as another user
  const test::ScratchFolder folder;
  const std::string path = folder.path("perfmgr.db");
  Store(path, {}, {}).close();
  std::filesystem::remove(path + "-wal");
  for (const std::string& each : {folder.path(""), path}) {
    std::filesystem::permissions(each, std::filesystem::perms(0755));
  }
  REQUIRE(seteuid(65534) == 0);
  Database reader(path, Access::Read);
  REQUIRE(seteuid(0) == 0);
  CHECK(reader.integer("SELECT count(*) FROM switch_map") == 0);
  Store(path, {}, {}).database().run("INSERT INTO switch_map VALUES (zeroblob(5000000))");
  CHECK_THROWS_AS(reader.integer("SELECT count(*) FROM switch_map"), DatabaseError);
}
