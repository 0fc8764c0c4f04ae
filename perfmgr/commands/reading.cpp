#include "perfmgr/commands/reading.h"

#include <fmt/core.h>

#include <cmath>

namespace perfmgr::commands {

Option shown_by_option() {
  Option option = by_option();
  option.help = "Show utilisation, peak, bytes, stall, errors, discards or a counter";
  return option;
}

reports::Unit unit_of(const Criterion& criterion) {
  if (!criterion.extra_fields.empty()) return criterion.extra_fields[0].column.unit;
  return criterion.counters == kErrorCounters ? reports::Unit::Count : reports::Unit::Fraction;
}

std::string reading_word(const reports::Cell& cell) {
  const std::optional<double> number = cell.number();
  if (!number) return cell.stuck() ? "stuck" : "?";
  const char* mark = cell.marks.lower_bound() ? ">" : cell.marks.any() ? "~" : "";
  return fmt::format("{}{}", mark, std::round(*number * 1000) / 1000);
}

}  // namespace perfmgr::commands
