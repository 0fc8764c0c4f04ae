#pragma once

#include <map>

#include "perfmgr/history/series.h"

namespace perfmgr::commands {

// Several groups' histories at a glance: sparklines of utilisation and stall, on common scales.
class Overview {
 public:
  void add(size_t group, const history::Point& point, const history::SeriesQuery& query);
  // Its rows are made when it is rendered, from the points added by then.
  reports::Table table(const history::Groups& groups) const;

 private:
  static constexpr size_t kCharts = 3;
  struct Line {
    std::vector<std::optional<double>> values;
    reports::Cell highest;
  };

  std::map<size_t, std::array<Line, kCharts>> lines_;
  std::array<double, kCharts> tops_{0.01, 0.01, 0.01};  // so that noise stays flat
};

}  // namespace perfmgr::commands
