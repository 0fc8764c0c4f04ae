#pragma once

#include "perfmgr/analysis/frame.h"
#include "perfmgr/reports/cell.h"

// In each of these, unknown stays unknown.
namespace perfmgr::commands {

inline reports::Cell measured(double value) {
  return analysis::known(value) ? reports::Cell(value) : reports::Cell();
}

inline reports::Cell estimated(double value) {
  return analysis::known(value) ? reports::Cell(value).with(reports::Marks{.estimate = true})
                                : reports::Cell();
}

}  // namespace perfmgr::commands
