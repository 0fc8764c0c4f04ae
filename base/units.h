#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

// Quantities as people type and read them. The parsers throw UsageError.
namespace perfmgr {

// "100ms", "1.5s", "90 min", "1h30m", "7d", "2y". A bare number other than 0 is refused.
Milliseconds parse_duration(std::string_view text);

// The same, for how long history is kept, where "6m" might have been meant as months.
Milliseconds parse_age(std::string_view text);

// The two largest units: "250ms", "1.5s", "1h30m", "7d".
std::string format_duration(Milliseconds duration);

// "500MB", "1.5 GiB", "20G". A bare number other than 0 is refused.
uint64_t parse_size(std::string_view text);

// Three digits and an SI prefix before the unit: "1.25 GB", "12.5 GB/s", "980 k".
std::string format_quantity(double value, std::string_view unit);

// "2027-01-02T08:07:27.000Z"
std::string format_utc(Time time);

// "2027-01-02 09:07:27"
std::string format_local(Time time);

}  // namespace perfmgr
