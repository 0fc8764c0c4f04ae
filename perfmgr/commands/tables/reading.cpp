#include "perfmgr/commands/tables/reading.h"

#include <fmt/core.h>

#include <cmath>

namespace perfmgr::commands {

std::string reading_word(const reports::Cell& cell) {
  const std::optional<double> number = cell.number();
  if (!number) return cell.stuck() ? "stuck" : "?";
  const char* mark = cell.marks.lower_bound() ? ">" : cell.marks.any() ? "~" : "";
  return fmt::format("{}{}", mark, std::round(*number * 1000) / 1000);
}

}  // namespace perfmgr::commands
