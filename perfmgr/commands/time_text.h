#pragma once

#include <string_view>

#include "base/time.h"

namespace perfmgr::commands {

// "now", "90m", "2h ago", "14:00", "yesterday 14:00", "tuesday 9am", "Jan 31 14:00", ISO 8601 or
// epoch seconds, in local time unless it ends in a zone: "Z", "UTC", "+02:00". A day or a time of
// day alone is the latest that is not in the future. Throws UsageError, also for a local time that
// a change of the clocks skipped or repeated.
Time parse_time(std::string_view text, Time now);

// The same, but looking ahead: "06:00" is the next one, "2h" is from now, and there is "tomorrow".
Time parse_coming_time(std::string_view text, Time now);

bool is_time(std::string_view text);

// As parse_time, but an `until` that is a time of day alone is the first after `since`, if that
// names a day or the period would otherwise be empty.
Period parse_period(std::string_view since, std::string_view until, Time now);

}  // namespace perfmgr::commands
