#include "perfmgr/reports/cell_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "base/units.h"

namespace perfmgr::reports {
namespace {

std::string grouped(uint64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string percentage(double fraction) {
  if (fraction > 0 && fraction < 0.0005) return "<0.1%";
  return fraction == 0 ? "0%" : fmt::format("{:.1f}%", fraction * 100);
}

std::string seconds_text(double seconds) {
  if (seconds > 0 && seconds < 0.0005) return "<1ms";
  if (seconds > 1e12) return format_quantity(seconds, "s");
  return format_duration(Milliseconds(std::llround(seconds * 1000)));
}

std::string measurement(double number, Unit unit) {
  switch (unit) {
    case Unit::Count:
      return number >= 0 && number < 1e6 ? grouped(std::llround(number))
                                         : format_quantity(number, "");
    case Unit::Size:
    case Unit::Bytes:
      return format_quantity(number, "B");
    case Unit::Rate:
      return format_quantity(number, "") + "/s";
    case Unit::ByteRate:
      return format_quantity(number, "B/s");
    case Unit::Fraction:
      return percentage(number);
    case Unit::Seconds:
      return seconds_text(number);
    default:
      return fmt::to_string(number);
  }
}

struct ValueText {
  Unit unit;

  std::string operator()(std::monostate) const { return "-"; }
  std::string operator()(bool flag) const { return flag ? "yes" : "no"; }
  std::string operator()(Integer number) const {
    return unit == Unit::None ? fmt::format("{}", number) : (*this)(static_cast<double>(number));
  }
  std::string operator()(double number) const {
    return std::isfinite(number) ? measurement(number, unit) : "-";
  }
  std::string operator()(const std::string& text) const { return printable(text); }
  std::string operator()(Time time) const {
    if (unit != Unit::PreciseTime) return format_local(time);
    return fmt::format("{}.{:03}", format_local(time), time.time_since_epoch().count() % 1000);
  }
  std::string operator()(Milliseconds duration) const { return format_duration(duration); }
  std::string operator()(Guid guid) const { return to_string(guid); }
  std::string operator()(const NamedPort& port) const {
    const std::string name = printable(port.name);
    return port.key.number == 0 ? name : fmt::format("{}:{}", name, port.key.number);
  }
  std::string operator()(const Words& words) const {
    return printable(fmt::to_string(fmt::join(words, " ")));
  }
  std::string operator()(const Nested& table) const {
    Words rows;
    for (const Row& row : table->rows) {
      Words cells;
      for (size_t i = 0; i < row.size(); ++i) {
        const Column& column = table->columns[i];
        if (column.audience != Audience::Programs) cells.push_back(cell_text(row[i], column.unit));
      }
      rows.push_back(fmt::to_string(fmt::join(cells, " ")));
    }
    return fmt::to_string(fmt::join(rows, ", "));
  }
};

}  // namespace

std::string cell_text(const Cell& cell, Unit unit) {
  if (cell.stuck()) return "stuck";
  std::string text = std::visit(ValueText{unit}, cell.value);
  if (!cell.known()) return text;
  if (cell.marks.lower_bound() && text.starts_with('<')) text = ValueText{unit}(0.0);
  if (cell.marks.estimate) text.insert(0, "~");
  if (cell.marks.lower_bound()) text.insert(0, ">=");
  if (cell.marks.gap) text += '*';
  return text;
}

std::string count_of(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun,
                     count == 1             ? ""
                     : noun.ends_with("ch") ? "es"
                                            : "s");
}

std::string period_text(Period period) {
  const std::string since = format_local(period.since), until = format_local(period.until);
  const size_t date = since.find(' ') + 1;
  return since + " to " + until.substr(since.compare(0, date, until, 0, date) == 0 ? date : 0);
}

std::string bar(std::optional<double> fraction, size_t width) {
  constexpr std::array kEighths{" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  const long eighths = std::lround(std::clamp(fraction.value_or(0), 0.0, 1.0) * 8 * double(width));
  if (eighths == 0) return fraction ? "." : "";
  std::string text;
  for (long rest = eighths; rest > 0; rest -= 8) text += kEighths[std::min(rest, 8L)];
  return text;
}

std::string sparkline(std::span<const std::optional<double>> values, double top) {
  constexpr std::array kLevels{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string text;
  for (const std::optional<double>& value : values) {
    const double height = value && top > 0 ? std::clamp(*value / top, 0.0, 1.0) : 0;
    text += value ? kLevels[std::lround(height * 7)] : " ";
  }
  return text;
}

}  // namespace perfmgr::reports
