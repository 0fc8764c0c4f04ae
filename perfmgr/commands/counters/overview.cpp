#include "perfmgr/commands/counters/overview.h"

#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {

using namespace history;
using namespace reports;

void Overview::add(size_t group, const Point& point, const SeriesQuery& query) {
  const auto step_of = [&](Time time) { return time.time_since_epoch() / query.step; };
  const std::array cells{point.usage.utilisation(Counter::XmitBytes),
                         point.usage.utilisation(Counter::RcvBytes), point.usage.stall()};
  for (size_t i = 0; i < kCharts; ++i) {
    Line& line = lines_[group][i];
    const std::optional<double> value = cells[i].number();
    line.values.resize(step_of(point.period.since) - step_of(query.period.since));
    line.values.push_back(value);
    if (value > line.highest.number() || (cells[i].stuck() && !line.highest.known()))
      line.highest = cells[i];
    tops_[i] = std::max(tops_[i], value.value_or(0));
  }
}

Table Overview::table(const Groups& groups) const {
  Table table{.key = "overview", .columns = groups.columns(), .audience = Audience::People};
  for (const std::string chart : {"xmit", "rcv", "stall"}) {
    table.columns.insert(table.columns.end(),
                         {for_people(chart), {"highest_" + chart, Unit::Fraction, "highest"}});
  }
  table.stream = [this, &groups](RowSink& sink) {
    for (const size_t group : groups.by_name()) {
      const auto found = lines_.find(group);
      if (found == lines_.end()) continue;
      Row row = groups.cells(group);
      for (size_t i = 0; i < kCharts; ++i) {
        const Line& line = found->second[i];
        row.insert(row.end(), {sparkline(line.values, tops_[i]), line.highest});
      }
      sink.add(row);
    }
  };
  return table;
}

}  // namespace perfmgr::commands
