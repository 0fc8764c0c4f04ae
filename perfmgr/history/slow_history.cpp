#include "perfmgr/history/slow_history.h"

#include <algorithm>
#include <set>

#include "fabric/gauges.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"

namespace perfmgr::history {
namespace {

bool is_of_device(SlowSeries series) {
  return series.is_gauge() && info(series.gauge()).owner == Owner::Device;
}

std::vector<SlowPort> devices_of(std::span<const SlowPort> ports) {
  std::set<std::pair<size_t, Guid>> seen;
  std::vector<SlowPort> devices;
  for (const SlowPort& each : ports) {
    if (seen.emplace(each.line, each.port.node).second) {
      devices.push_back({{each.port.node, 0}, each.line, each.tenure});
    }
  }
  return devices;
}

}  // namespace

std::vector<SlowPort> slow_ports(std::span<const End> ends) {
  std::vector<SlowPort> ports;
  for (const End& end : ends) ports.push_back({end.port, ports.size(), end.tenure});
  return ports;
}

void read_slow_parts(Source& source, std::span<const SlowPort> ports, Period period,
                     Milliseconds step, std::span<const SlowSeries> series,
                     const storage::SlowPartVisitor& visit) {
  const auto read = [&](std::span<const SlowPort> subjects, bool devices) {
    storage::SlowQuery query{.period = period};
    std::vector<size_t> columns, lines;
    for (size_t column = 0; column < series.size(); ++column) {
      if (is_of_device(series[column]) != devices) continue;
      query.series.push_back(series[column]);
      columns.push_back(column);
    }
    if (columns.empty()) return;
    for (const SlowPort& each : subjects) {
      if (each.tenure.covers(period)) {
        query.ports.push_back(each.port);
        lines.push_back(each.line);
        continue;
      }
      for (const Period part : each.tenure.within(period)) {
        source.reader().slow_parts({{each.port}, part, query.series}, step,
                                   [&](size_t, size_t column, Time time, const SlowSummary& sum) {
                                     visit(each.line, columns[column], time, sum);
                                   });
      }
    }
    const storage::Coverage coverage = source.reader().slow_parts(
        query, step, [&](size_t position, size_t column, Time time, const SlowSummary& sum) {
          visit(lines[position], columns[column], time, sum);
        });
    source.note(coverage, period);
  };
  read(ports, false);
  if (std::ranges::any_of(series, is_of_device)) read(devices_of(ports), true);
  if (details_were_lost(source, period)) {
    source.note(fmt::format(
        "FEC and other detail counts from {} are unknown: an earlier release did not keep them.",
        reports::period_text(
            {period.since, std::min(period.until, source.reader().details_lost_until())})));
  }
}

bool details_were_lost(Source& source, Period period) {
  return period.since < source.reader().details_lost_until();
}

reports::Cell count_cell(const SlowSummary& summary) {
  const bool stuck = summary.saturated && !summary.cleared && summary.sum == 0;
  const reports::Cell count = summary.known && !stuck ? summary.sum : reports::Cell();
  return count.with({.cleared = summary.cleared, .saturated = summary.saturated});
}

std::vector<PortKey> subjects_of(std::span<const End> ends, bool devices) {
  std::set<PortKey> seen;
  std::vector<PortKey> subjects;
  for (const End& end : ends) {
    const PortKey subject = devices ? PortKey{end.port.node, 0} : end.port;
    if (seen.insert(subject).second) subjects.push_back(subject);
  }
  return subjects;
}

}  // namespace perfmgr::history
