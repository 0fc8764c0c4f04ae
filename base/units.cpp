#include "base/units.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "base/utc_sentences.h"

namespace perfmgr {
namespace {

struct Unit {
  std::array<std::string_view, 5> spellings;  // the first is the one written
  double size;
};

constexpr double kDay = 86'400'000;
constexpr std::array<Unit, 7> kDurationUnits{{
    {{"y", "yr", "year", "years"}, 365 * kDay},
    {{"w", "wk", "week", "weeks"}, 7 * kDay},
    {{"d", "day", "days"}, kDay},
    {{"h", "hr", "hrs", "hour", "hours"}, 3'600'000},
    {{"m", "min", "mins", "minute", "minutes"}, 60'000},
    {{"s", "sec", "secs", "second", "seconds"}, 1000},
    {{"ms", "msec", "millisecond", "milliseconds"}, 1},
}};
constexpr std::array<Unit, 9> kSizeUnits{{
    {{"b", "bytes"}, 1},
    {{"kb", "k"}, 1e3},
    {{"mb", "m"}, 1e6},
    {{"gb", "g"}, 1e9},
    {{"tb", "t"}, 1e12},
    {{"kib", "ki"}, 0x1p10},
    {{"mib", "mi"}, 0x1p20},
    {{"gib", "gi"}, 0x1p30},
    {{"tib", "ti"}, 0x1p40},
}};

// Takes one number and its unit off the front of lower-case text.
std::optional<double> take_term(std::string_view& text, std::span<const Unit> units) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number, std::chars_format::fixed);
  if (parsed.ec != std::errc() || !std::isfinite(number) || number < 0) return {};
  text = trim({parsed.ptr, end});
  const auto word = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  text = trim(text.substr(word.size()));
  if (word.empty()) return {};
  for (const Unit& unit : units) {
    if (std::ranges::count(unit.spellings, word)) return number * unit.size;
  }
  return {};
}

// Other tools write months so, and only an hour or a day before it says that minutes are meant.
void refuse_minutes_or_months(std::string_view text) {
  const std::string_view term = trim(text);
  const std::string_view number = trim(term.substr(0, term.size() - 1));
  if (number.empty() || number.find_first_not_of("0123456789.") != std::string_view::npos) return;
  throw UsageError("'{}' could be minutes or months. Write {}min, or a number of days such as 90d.",
                   term, number);
}

std::time_t whole_seconds(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

}  // namespace

Milliseconds parse_duration(std::string_view text) {
  const std::string lowered = lower_case(trim(text));
  if (lowered == "0") return {};
  if (trim(text).ends_with('M')) refuse_minutes_or_months(text);
  std::string_view rest = lowered;
  double total = 0;
  do {
    const auto term = take_term(rest, kDurationUnits);
    if (!term) {
      throw UsageError(
          "'{}' is not a duration. Give a number and a unit, such as 100ms, 10s, 5m, "
          "2h or 7d.",
          printable(text));
    }
    total += *term;
  } while (!rest.empty());
  if (total > 100 * 365 * kDay) throw UsageError("'{}' is over 100 years.", printable(text));
  return Milliseconds(std::llround(total));
}

Milliseconds parse_age(std::string_view text) {
  if (trim(text).ends_with('m')) refuse_minutes_or_months(text);
  return parse_duration(text);
}

std::string format_duration(Milliseconds duration) {
  const int64_t count = duration.count();
  if (count < 0) return "-" + format_duration(-duration);
  if (count < 1000) return count == 0 ? "0s" : fmt::format("{}ms", count);
  if (count < 60'000) return fmt::format("{:.3g}s", seconds_in(duration));
  std::string text;
  int64_t rest = count;
  for (const Unit& unit : kDurationUnits) {
    const auto size = static_cast<int64_t>(unit.size);
    if (unit.spellings[0] == "w" || count < size) continue;
    const bool last = !text.empty();
    if (rest >= size) text += fmt::format("{}{}", rest / size, unit.spellings[0]);
    if (last) break;
    rest %= size;
  }
  return text;
}

uint64_t parse_size(std::string_view text) {
  const std::string lowered = lower_case(trim(text));
  if (lowered == "0") return 0;
  std::string_view rest = lowered;
  const auto bytes = take_term(rest, kSizeUnits);
  if (!bytes || !rest.empty() || *bytes > 1e18) {
    throw UsageError("'{}' is not a size. Give a number and a unit, such as 500MB, 20GB or 1.5TiB.",
                     printable(text));
  }
  return static_cast<uint64_t>(*bytes);
}

std::string format_quantity(double value, std::string_view unit) {
  constexpr std::array kPrefixes{"", "k", "M", "G", "T", "P", "E"};
  size_t prefix = 0;
  for (; std::abs(value) >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) value /= 1000;
  return std::string(trim(fmt::format("{:.3g} {}{}", value, kPrefixes[prefix], unit)));
}

std::string format_utc(Time time) {
  const std::time_t seconds = whole_seconds(time);
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(seconds),
                     time.time_since_epoch().count() - seconds * 1000);
}

std::string format_local(Time time) {
  if (UtcSentences::active()) {
    return fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(whole_seconds(time)));
  }
  const std::time_t seconds = whole_seconds(time);
  std::tm local{};
  localtime_r(&seconds, &local);
  return fmt::format("{:%Y-%m-%d %H:%M:%S}", local);
}

}  // namespace perfmgr
