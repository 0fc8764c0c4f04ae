#include "perfmgr/remote_write/settings.h"

#include "perfmgr/remote_write/progress_file.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::remote_write {
namespace {

TEST_CASE("labels that a receiver would refuse are refused at the start") {
  Settings settings{.endpoint = {"http://127.0.0.1/write"}, .labels = {{"subnet", "a"}}};
  CHECK_NOTHROW(check(settings));
  settings.labels = {{"sub-net", "a"}};
  CHECK_THROWS_WITH(check(settings), mentions("cannot name a label"));
  settings.labels = {{"port", "a"}};
  CHECK_THROWS_WITH(check(settings), mentions("of their own"));
  settings.labels = {{"subnet", ""}};
  CHECK_THROWS_WITH(check(settings), mentions("needs a value"));
}

TEST_CASE("a missing credentials file is found at the start") {
  const test::ScratchFolder folder;
  const Settings settings{
      .endpoint = {.url = "http://127.0.0.1/write", .token_file = folder.path("token")}};
  CHECK_THROWS_WITH(check(settings), mentions(folder.path("token")));
}

TEST_CASE("the progress file lasts, and a spoilt one counts as none") {
  const test::ScratchFolder folder;
  ProgressFile progress(folder.path("f.db"));
  CHECK(!progress.load());
  progress.save(Time(Milliseconds(1234)));
  CHECK(ProgressFile(folder.path("f.db")).load() == Time(Milliseconds(1234)));
  for (const char* text : {"", "12x", "-5", "99999999999999999999999"}) {
    folder.write("f.db.sent", text);
    CHECK(!progress.load());
  }
}

}  // namespace
}  // namespace perfmgr::remote_write
