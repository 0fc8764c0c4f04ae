#include "perfmgr/commands/tables/reading.h"

#include <fmt/core.h>

#include <cmath>

namespace perfmgr::commands {

std::string reading_word(const reports::Cell& cell) {
  const std::optional<double> number = cell.number();
  if (!number) return cell.stuck() ? "stuck" : "?";
  // A sum of 0 in which a counter is stuck would read as a cure.
  if (*number == 0 && cell.marks.saturated) return "stuck";
  const char* mark = cell.marks.lower_bound() ? ">" : cell.marks.any() ? "~" : "";
  return fmt::format("{}{}", mark, std::round(*number * 1000) / 1000);
}

}  // namespace perfmgr::commands
