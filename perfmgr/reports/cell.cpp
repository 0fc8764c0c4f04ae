#include "perfmgr/reports/cell.h"

namespace perfmgr::reports {

std::optional<double> Cell::number() const {
  if (const auto* whole = std::get_if<Integer>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return {};
}

Cell Cell::with(Marks new_marks) const {
  Cell cell = *this;
  cell.marks = new_marks;
  return cell;
}

Cell Cell::with(Tone new_tone) const {
  Cell cell = *this;
  cell.tone = new_tone;
  return cell;
}

}  // namespace perfmgr::reports
