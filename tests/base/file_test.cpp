#include "base/file.h"

#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr {
namespace {

using namespace std::string_literals;

std::string read_back(const std::string& bytes, size_t limit = 100) {
  const test::ScratchFolder folder;
  return read_text_file(folder.write("text", bytes), limit);
}

TEST_CASE("a text file reads the same however it was saved") {
  const std::string clean = "caf\u00E9\nb\n";
  CHECK(read_back(clean) == clean);
  CHECK(read_back("\uFEFFcaf\u00E9\r\nb\r\n") == clean);
  CHECK(read_back("caf\u00E9\rb\r") == clean);
  CHECK(read_back("\xFF\xFE\x63\0a\0f\0\xE9\0\r\0\n\0b\0\n\0"s) == clean);
  CHECK(read_back("\xFE\xFF\0c\0a\0f\0\xE9\0\n\0b\0\n"s) == clean);
  CHECK(read_back("").empty());
}

TEST_CASE("a file that cannot be taken is refused with the cause") {
  CHECK(read_back("1234", 4) == "1234");
  CHECK_THROWS_WITH(read_back("12345", 4), mentions("larger than the limit"));
  CHECK_THROWS_WITH(read_text_file("/dev/zero", 1000), mentions("larger than the limit"));
  CHECK_THROWS_WITH(read_back("\xFF\xFEx"), mentions("not valid UTF-16"));
  const test::ScratchFolder folder;
  CHECK_THROWS_WITH(read_text_file(folder.path("none"), 9), mentions("none: No such file"));
  CHECK_THROWS_WITH(read_text_file(folder.path(""), 9), mentions("Is a directory"));
}

}  // namespace
}  // namespace perfmgr
