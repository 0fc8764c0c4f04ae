#include "perfmgr/commands/time_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

namespace perfmgr::commands {
namespace {

using namespace std::chrono;
using Day = sys_days;  // a date on some calendar, not a moment

constexpr std::string_view kDigits = "0123456789";

class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  size_t digits_ahead() const { return std::min(rest_.find_first_not_of(kDigits), rest_.size()); }
  std::string_view word_ahead() const {
    return rest_.substr(0, rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_ = trim(rest_.substr(text.size()));
    return true;
  }
  // -1 if there are too few digits.
  int take_number(size_t fewest, size_t most) {
    const std::string digits(rest_.substr(0, std::min(digits_ahead(), most)));
    return digits.size() >= fewest && take(digits) ? std::stoi(digits) : -1;
  }
  // "jan 31" or "31 january"
  std::optional<month_day> take_month_day() {
    const std::string text(rest_);
    for (const char* format : {"%b %d", "%d %b"}) {
      std::tm fields{};
      const char* end = strptime(text.c_str(), format, &fields);
      // "jan 2027" and "jan 11:00" have no day.
      if (!end || *end == ':' || kDigits.find(*end) != kDigits.npos) continue;
      take(rest_.substr(0, end - text.c_str()));
      take(",");
      return month(fields.tm_mon + 1) / day(fields.tm_mday);
    }
    return {};
  }
  milliseconds take_fraction() {
    if (!take(".") && !take(",")) return {};
    const std::string digits(rest_.substr(0, digits_ahead()));
    take(digits);
    return milliseconds(std::stoi((digits + "000").substr(0, 3)));
  }

 private:
  std::string_view rest_;
};

// A time as it was written. With no date, days_ago or weekday, it is a time of day alone.
struct Written {
  std::optional<Day> date;
  std::optional<month_day> named_day;  // "jan 31", which becomes a date once its year is known
  std::optional<int> days_ago;
  std::optional<weekday> day_of_week;
  bool before_today = false;  // "last tuesday"
  std::optional<milliseconds> clock;
  std::optional<seconds> offset;  // from UTC

  bool has_day() const { return date || named_day || days_ago || day_of_week; }
};

bool is_usable(year_month_day date) { return date.ok() && date.year() >= year(1970); }

bool take_numeric_date(Cursor& text, Written& written) {
  const size_t digits = text.digits_ahead();
  if (digits != 4 && digits != 8) return true;
  const auto take_part = [&] {
    if (digits == 8) return text.take_number(2, 2);
    return text.take("-") || text.take("/") ? text.take_number(1, 2) : -1;
  };
  const year_month_day date{year(text.take_number(4, 4)), month(take_part()), day(take_part())};
  written.date = date;
  return is_usable(date);
}

bool take_day(Cursor& text, Written& written) {
  constexpr std::array<std::string_view, 7> kWeekdays{"sunday",   "monday", "tuesday", "wednesday",
                                                      "thursday", "friday", "saturday"};
  if (text.take("today")) return written.days_ago = 0, true;
  if (text.take("yesterday")) return written.days_ago = 1, true;
  written.before_today = text.take("last");
  const std::string_view word = text.word_ahead();
  for (unsigned i = 0; i < kWeekdays.size() && word.size() >= 3; ++i) {
    if (!kWeekdays[i].starts_with(word)) continue;
    written.day_of_week = weekday(i);
    text.take(word);
    text.take(",");
  }
  if (written.before_today) return written.day_of_week.has_value();
  written.named_day = text.take_month_day();
  return written.named_day || take_numeric_date(text, written);
}

// The year follows the day, or ends the whole as date(1) prints it.
bool take_year(Cursor& text, Written& written) {
  if (!written.named_day || written.date || text.digits_ahead() != 4) return true;
  const year_month_day date = year(text.take_number(4, 4)) / *written.named_day;
  written.date = date;
  return is_usable(date);
}

std::optional<milliseconds> take_clock(Cursor& text, bool after_t) {
  if (text.take("noon")) return 12h;
  if (text.take("midnight")) return 0h;
  const bool compact = after_t && text.digits_ahead() >= 4;
  const auto another_part = [&] { return compact ? text.digits_ahead() > 0 : text.take(":"); };
  int hour = text.take_number(1, 2);
  const bool has_minute = another_part();
  const int minute = has_minute ? text.take_number(2, 2) : 0;
  const bool has_second = has_minute && another_part();
  const int second = has_second ? text.take_number(2, 2) : 0;
  const milliseconds fraction = has_second ? text.take_fraction() : 0ms;
  if (const bool pm = text.take("pm"); pm || text.take("am")) {
    if (hour < 1 || hour > 12) return {};
    hour = hour % 12 + (pm ? 12 : 0);
  } else if (!has_minute && !after_t) {
    return {};
  }
  const milliseconds clock = hours(hour) + minutes(minute) + seconds(second) + fraction;
  if (std::min({hour, minute, second}) < 0 || minute > 59 || second > 60 || clock > 24h) return {};
  return clock;
}

std::tm local_fields(Time time) {
  const std::time_t epoch = floor<seconds>(time).time_since_epoch().count();
  std::tm fields{};
  tzset();
  localtime_r(&epoch, &fields);
  return fields;
}

seconds local_offset(Time time) { return seconds(local_fields(time).tm_gmtoff); }

// Abbreviations mean different things around the world, so only the local zone's are taken.
bool take_zone(Cursor& text, Time now, Written& written) {
  if (text.take("z") || text.take("utc") || text.take("gmt")) written.offset = 0s;
  if (const bool west = text.take("-"); west || text.take("+")) {
    const int hour = text.take_number(1, 2);
    const int minute = text.take(":") || !text.done() ? text.take_number(2, 2) : 0;
    written.offset = (hours(hour) + minutes(minute)) * (west ? -1 : 1);
    return hour >= 0 && hour <= 14 && minute >= 0 && minute <= 59;
  }
  for (int season = 0; season < 4 && !written.offset && !text.done(); ++season) {
    const std::tm fields = local_fields(now - season * days(91));
    if (text.take(lower_case(fields.tm_zone))) written.offset = seconds(fields.tm_gmtoff);
  }
  return true;
}

// What a clock in the written zone showed at that time.
Time shown_at(Time time, const Written& written) {
  return time + written.offset.value_or(local_offset(time));
}

std::optional<Written> read_written(std::string_view lowered, Time now) {
  Cursor text(lowered);
  Written written;
  if (!take_day(text, written) || !take_year(text, written)) return {};
  const bool after_t = written.date && text.take("t");
  const bool after_at = text.take("at") || text.take(",");
  const std::string_view word = text.word_ahead();
  if (after_t || after_at || text.digits_ahead() > 0 || word == "noon" || word == "midnight") {
    written.clock = take_clock(text, after_t);
    if (!written.clock) return {};
  }
  if (!written.has_day() && !written.clock) return {};
  if (!take_zone(text, now, written) || !take_year(text, written) || !text.done()) return {};
  if (written.named_day && !written.date) {
    const Time shown = shown_at(now, written);
    const year this_year = year_month_day(floor<days>(shown)).year();
    const bool to_come = Day(this_year / *written.named_day) > shown;
    const year_month_day date = (to_come ? this_year - years(1) : this_year) / *written.named_day;
    if (!date.ok()) return {};
    written.date = date;
  }
  return written;
}

// The moments at which clocks showed this: none if they skipped it, two if they went back over it.
std::vector<Time> moments_of(Time shown, std::optional<seconds> offset) {
  if (offset) return {shown - *offset};
  std::vector<Time> moments;
  for (const Time nearby : {shown - 24h, shown + 24h}) {
    const Time moment = shown - local_offset(nearby);
    if (moment + local_offset(moment) == shown && !std::ranges::count(moments, moment)) {
      moments.push_back(moment);
    }
  }
  return moments;
}

std::string offset_text(seconds offset) {
  const auto total = std::abs(duration_cast<minutes>(offset).count());
  return fmt::format("{}{:02}:{:02}", offset < 0s ? '-' : '+', total / 60, total % 60);
}

Time moment_on(Day day, const Written& written, std::string_view text) {
  const Time shown = day + written.clock.value_or(0ms);
  const std::vector<Time> moments = moments_of(shown, written.offset);
  if (moments.size() == 1) return moments[0];
  // Some zones change their clocks at midnight, and the day begins all the same.
  if (!written.clock) return shown - local_offset(shown - 24h);
  if (moments.empty()) {
    throw UsageError(
        "'{}' never happened here: the clocks went forward over it. Give another time.",
        printable(text));
  }
  throw UsageError(
      "'{0}' happened twice here, as the clocks went back. Add {1} for the first or {2} for the "
      "second.",
      printable(text), offset_text(local_offset(moments[0])),
      offset_text(local_offset(moments[1])));
}

Day day_of(const Written& written, Time now) {
  if (written.date) return *written.date;
  const Time shown = shown_at(now, written);
  const Day today = floor<days>(shown);
  if (written.days_ago) return today - days(*written.days_ago);
  const bool not_today = written.before_today || today + written.clock.value_or(0ms) > shown;
  const Day latest = not_today ? today - days(1) : today;
  return written.day_of_week ? latest - (weekday(latest) - *written.day_of_week) : latest;
}

std::optional<Time> read_epoch(std::string_view lowered) {
  const bool marked = lowered.starts_with('@');
  const std::string number(lowered.substr(marked));
  const size_t whole = std::min(number.find_first_not_of(kDigits), number.size());
  const bool well_formed =
      whole > 0 &&
      (whole == number.size() ||
       (number[whole] == '.' && number.find_first_not_of(kDigits, whole + 1) == std::string::npos));
  // A shorter number is more likely a date, or a duration that lacks its unit.
  if (!well_formed || (whole < 9 && !marked && number != "0")) return {};
  if (whole > 11) {
    throw UsageError(
        "'{}' is too large for seconds since 1970. If it is milliseconds, divide by 1000.", number);
  }
  return Time(milliseconds(std::llround(std::strtod(number.c_str(), nullptr) * 1000)));
}

std::optional<Time> read_relative(std::string_view lowered, Time now) {
  if (lowered == "now") return now;
  if (lowered.starts_with("now")) lowered = trim(lowered.substr(3));
  if (lowered.starts_with('-')) lowered.remove_prefix(1);
  if (lowered.ends_with("ago")) lowered.remove_suffix(3);
  try {
    return std::max(now - parse_duration(lowered), Time());
  } catch (const UsageError&) {
    return {};
  }
}

}  // namespace

Time parse_time(std::string_view text, Time now) {
  const std::string lowered = lower_case(trim(text));
  if (const auto epoch = read_epoch(lowered)) return *epoch;
  if (const auto written = read_written(lowered, now)) {
    return moment_on(day_of(*written, now), *written, trim(text));
  }
  if (const auto relative = read_relative(lowered, now)) return *relative;
  throw UsageError(
      "'{}' is not a time. Give one such as 90m, 14:00, 'yesterday 14:00', 'tuesday 09:00', "
      "2027-01-31T14:00, 2027-01-31T14:00+01:00 or seconds since 1970.",
      printable(text));
}

Time parse_coming_time(std::string_view text, Time now) {
  const std::string lowered = lower_case(trim(text));
  constexpr std::string_view kTomorrow = "tomorrow";
  if (lowered.starts_with(kTomorrow)) {
    return parse_time("today" + lowered.substr(kTomorrow.size()), now + days(1));
  }
  // The next such moment is the last one as seen from a year, a week or a day ahead.
  if (const auto written = read_written(lowered, now + days(364))) {
    const days ahead(written->days_ago ? 0 : written->day_of_week ? 7 : 1);
    return moment_on(day_of(*written, now + ahead), *written, trim(text));
  }
  const size_t lead = lowered.starts_with("in ") ? 3 : lowered.starts_with('+');
  try {
    return now + parse_duration(lowered.substr(lead));
  } catch (const UsageError&) {
    return parse_time(text, now);
  }
}

bool is_time(std::string_view text) {
  try {
    parse_time(text, wall_time());
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

Period parse_period(std::string_view since, std::string_view until, Time now) {
  const Time start = parse_time(since, now);
  const auto first = read_written(lower_case(trim(since)), now);
  auto last = read_written(lower_case(trim(until)), now);
  if (!last || last->has_day()) return {start, parse_time(until, now)};
  if (!first || !first->has_day()) {
    if (const Time latest = parse_time(until, now); latest > start) return {start, latest};
  }
  if (first && !last->offset) last->offset = first->offset;
  const Time shown = shown_at(start, *last);
  const Day day = floor<days>(shown);
  return {start, moment_on(day + *last->clock > shown ? day : day + days(1), *last, trim(until))};
}

}  // namespace perfmgr::commands
