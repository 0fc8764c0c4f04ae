#pragma once

#include <map>

#include "perfmgr/commands/series.h"

namespace perfmgr::query {

// Several groups' histories at a glance: sparklines of utilisation and stall, on common scales.
class Overview {
 public:
  void add(size_t group, const commands::Point& point, const commands::SeriesQuery& query);
  // Its rows are made when it is rendered, from the points added by then.
  reports::Table table(const commands::Groups& groups) const;

 private:
  static constexpr size_t kCharts = 3;
  struct Line {
    std::vector<std::optional<double>> values;
    reports::Cell highest;
  };

  std::map<size_t, std::array<Line, kCharts>> lines_;
  std::array<double, kCharts> tops_{0.01, 0.01, 0.01};  // so that noise stays flat
};

}  // namespace perfmgr::query
