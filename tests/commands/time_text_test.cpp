#include "perfmgr/commands/time_text.h"

#include <cstdlib>

#include "base/units.h"
#include "tests/support/catch.h"

namespace perfmgr::commands {
namespace {

const Time kNow(Milliseconds(1'815'042'600'000));  // Thursday 2027-07-08 10:30 UTC

struct InBerlin {
  InBerlin() { setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1); }
  ~InBerlin() { unsetenv("TZ"); }
};

TEST_CASE_METHOD(InBerlin, "a time to come is the next that fits") {
  const std::pair<const char*, const char*> cases[] = {
      {"now", "2027-07-08T10:30:00.000Z"},
      {"in 2h", "2027-07-08T12:30:00.000Z"},
      {"14:00", "2027-07-08T12:00:00.000Z"},
      {"06:00", "2027-07-09T04:00:00.000Z"},
      {"tomorrow 14:00", "2027-07-09T12:00:00.000Z"},
      {"thursday 13:00", "2027-07-08T11:00:00.000Z"},
      {"thursday 09:00", "2027-07-15T07:00:00.000Z"},
      {"Jan 31 14:00", "2028-01-31T13:00:00.000Z"},
      {"Jul 8 14:00", "2027-07-08T12:00:00.000Z"},
      {"1815042660", "2027-07-08T10:31:00.000Z"}};
  for (const auto& each : cases) {
    CAPTURE(each.first);
    CHECK(format_utc(parse_coming_time(each.first, kNow)) == each.second);
  }
}

TEST_CASE_METHOD(InBerlin, "times are read as people type them") {
  const std::pair<const char*, const char*> cases[] = {
      {"now", "2027-07-08T10:30:00.000Z"},
      {"90m", "2027-07-08T09:00:00.000Z"},
      {"2h ago", "2027-07-08T08:30:00.000Z"},
      {" 2 Hours Ago ", "2027-07-08T08:30:00.000Z"},
      {"now-1d", "2027-07-07T10:30:00.000Z"},
      {"1000ms", "2027-07-08T10:29:59.000Z"},
      {"today", "2027-07-07T22:00:00.000Z"},
      {"12:00", "2027-07-08T10:00:00.000Z"},
      {"14:00", "2027-07-07T12:00:00.000Z"},
      {"yesterday 14:00", "2027-07-07T12:00:00.000Z"},
      {"yesterday at noon", "2027-07-07T10:00:00.000Z"},
      {"yesterday 12:15am", "2027-07-06T22:15:00.000Z"},
      {"tuesday 09:00", "2027-07-06T07:00:00.000Z"},
      {"Thu 9am", "2027-07-08T07:00:00.000Z"},
      {"thursday 13:00", "2027-07-01T11:00:00.000Z"},
      {"last thursday 09:00", "2027-07-01T07:00:00.000Z"},
      {"2027-01-31", "2027-01-30T23:00:00.000Z"},
      {"2027-01-31 14:00", "2027-01-31T13:00:00.000Z"},
      {"2027-01-31T14:00:01.25Z", "2027-01-31T14:00:01.250Z"},
      {"2027-01-31T14:00:01,123456789+05:30", "2027-01-31T08:30:01.123Z"},
      {"2027-01-31 14:00 -0800", "2027-01-31T22:00:00.000Z"},
      {"2027-01-31 14:00 UTC", "2027-01-31T14:00:00.000Z"},
      {"2027-01-31 14:00 CET", "2027-01-31T13:00:00.000Z"},
      {"20270131T140001Z", "2027-01-31T14:00:01.000Z"},
      {"2027-03-28 03:00", "2027-03-28T01:00:00.000Z"},
      {"2026-10-25 02:30 CEST", "2026-10-25T00:30:00.000Z"},
      {"2026-10-25 02:30+01:00", "2026-10-25T01:30:00.000Z"},
      {"Jan 31 14:00", "2027-01-31T13:00:00.000Z"},
      {"dec 24", "2026-12-23T23:00:00.000Z"},
      {"31 January 2026 2pm", "2026-01-31T13:00:00.000Z"},
      {"Jan 31, 2026", "2026-01-30T23:00:00.000Z"},
      {"Sat Jan  2 11:00:00 UTC 2027", "2027-01-02T11:00:00.000Z"},
      {"Sat Jan  2 11:00:00 AM CET 2027", "2027-01-02T10:00:00.000Z"},
      {"Sat 2027-01-02 11:00:00 CET", "2027-01-02T10:00:00.000Z"},
      {"Sat, 02 Jan 2027 11:00:00 +0200", "2027-01-02T09:00:00.000Z"},
      {"1798877247", "2027-01-02T08:07:27.000Z"},
      {"1798877247.005", "2027-01-02T08:07:27.005Z"},
      {"0", "1970-01-01T00:00:00.000Z"},
  };
  for (const auto& [text, expected] : cases) {
    INFO(text);
    CHECK(format_utc(parse_time(text, kNow)) == expected);
  }
}

TEST_CASE_METHOD(InBerlin, "a time that could mean two things or nothing is refused") {
  for (const char* text :
       {"", "90", "2027-02-30", "2027-13-01", "25:00", "14:60", "01/02/2027", "yesterday 14",
        "14:00 IST", "last", "13pm", "2027-01-31T", "2027", "feb 30", "jan 2027", "jan 11:00"}) {
    INFO(text);
    CHECK_THROWS_WITH(parse_time(text, kNow), mentions("is not a time"));
  }
  CHECK_THROWS_WITH(parse_time("2027-03-28 02:30", kNow), mentions("never happened"));
  CHECK_THROWS_WITH(parse_time("2026-10-25 02:30", kNow), mentions("+02:00 for the first"));
  CHECK_THROWS_WITH(parse_time("1798877247005", kNow), mentions("milliseconds"));
}

TEST_CASE_METHOD(InBerlin, "an end without a day follows the start") {
  const auto length = [](const char* since, const char* until) {
    return format_duration(parse_period(since, until, kNow).length());
  };
  CHECK(length("tuesday 09:00", "11:00") == "2h");
  CHECK(length("monday 23:00", "01:00") == "2h");
  CHECK(length("2027-03-28 01:00", "04:00") == "2h");
  CHECK(length("2027-01-31 14:00Z", "15:00") == "1h");
  CHECK(length("1d", "12:00") == "23h30m");
  CHECK(length("11:00", "13:00") == "2h");
  CHECK(length("23:00", "01:00") == "2h");
  CHECK(length("30m", "13:00") == "1h");
}

}  // namespace
}  // namespace perfmgr::commands
