#include "base/units.h"

#include "base/text.h"
#include "tests/support/catch.h"

using namespace perfmgr;
using namespace std::chrono_literals;

TEST_CASE("durations are read as people type them") {
  CHECK(parse_duration("100ms") == 100ms);
  CHECK(parse_duration("1.5s") == 1500ms);
  CHECK(parse_duration(" 90 Min ") == 90min);
  CHECK(parse_duration("1h 30m") == 90min);
  CHECK(parse_duration("0") == 0ms);
  for (const char* bad : {"", "10", "-5s", "s", "1,5s", "5 parsecs", "nans", "infh", "1e3s"}) {
    CHECK_THROWS_WITH(parse_duration(bad), mentions("not a duration"));
  }
  CHECK_THROWS_WITH(parse_duration("9999999999999999999999d"), mentions("100 years"));
}

TEST_CASE("what could be months is refused, and never read as minutes") {
  CHECK_THROWS_WITH(parse_duration("6M"), mentions("minutes or months"));
  CHECK_THROWS_WITH(parse_age(" 6 m"), mentions("minutes or months"));
  CHECK(parse_duration("1H30M") == 90min);
  CHECK(parse_age("1h30m") == 90min);
  CHECK(parse_age("6min") == 6min);
}

TEST_CASE("durations are written in their two largest units") {
  CHECK(format_duration(250ms) == "250ms");
  CHECK(format_duration(1500ms) == "1.5s");
  CHECK(format_duration(5405s) == "1h30m");
  CHECK(format_duration(24h * 30) == "30d");
  CHECK(format_duration(24h * 730) == "2y");
}

TEST_CASE("sizes take decimal and binary prefixes") {
  CHECK(parse_size("500MB") == 500'000'000);
  CHECK(parse_size("1.5 GiB") == 3U << 29);
  CHECK(parse_size("4096B") == 4096);
  for (const char* bad : {"", "200", "GB", "5 acres", "-1G", "1G2"}) {
    CHECK_THROWS_WITH(parse_size(bad), mentions("not a size"));
  }
  CHECK(format_quantity(999'600, "B") == "1 MB");
}

TEST_CASE("times for programs are UTC with milliseconds") {
  CHECK(format_utc(Time(1'800'000'000'007ms)) == "2027-01-15T08:00:00.007Z");
}

TEST_CASE("printable text has no escape, direction override or invalid byte") {
  CHECK(printable("a\x1b[2Jb\n") == "a [2Jb ");
  CHECK(printable("caf\xc3\xa9 \xff") == "caf\u00e9 \uFFFD");
  CHECK(printable("a\xc2\x9b"
                  "b\xe2\x80\xae"
                  "c") == "a b c");
  CHECK(display_width("\u65e5e\u0301") == 3);
}

TEST_CASE("a suggestion is made only for a near miss") {
  const std::array<std::string_view, 2> choices{"interval", "mode"};
  CHECK(did_you_mean("intreval", choices) == " Did you mean 'interval'?");
  CHECK(did_you_mean("colour", choices).empty());
}
