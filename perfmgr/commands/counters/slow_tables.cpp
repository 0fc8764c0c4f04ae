#include "perfmgr/commands/counters/slow_tables.h"

#include "fabric/properties.h"
#include "perfmgr/history/slow_history.h"
#include "storage/reader.h"

namespace perfmgr::commands {

using namespace history;
using namespace reports;

Table gauges_table(const Scope& scope, std::vector<End> ends, Period period,
                   std::vector<Gauge> gauges) {
  Table table{
      .key = "gauges",
      .columns = {{"time", Unit::PreciseTime}, {"", Unit::Port}, {"gauge"}, {"value"}, {"unit"}},
      .when_empty = "No readings."};
  table.stream = [&source = scope.source(), names = scope.names(), ends = std::move(ends), period,
                  gauges = std::move(gauges)](RowSink& sink) {
    for (const Owner owner : {Owner::Port, Owner::Device}) {
      storage::SlowQuery query{subjects_of(ends, owner == Owner::Device), period};
      for (const Gauge gauge : gauges) {
        if (info(gauge).owner == owner) query.series.emplace_back(gauge);
      }
      if (query.series.empty()) continue;
      source.reader().slow_samples(query, [&](size_t position, size_t, const SlowSample& sample) {
        const Gauge gauge = sample.series.gauge();
        sink.add(Row{sample.time, names.named(query.ports[position], sample.time), info(gauge).name,
                     in_units(gauge, sample.level()), info(gauge).unit});
      });
    }
  };
  return table;
}

Table properties_table(const Scope& scope, std::span<const End> ends, Period period,
                       std::span<const Property> properties) {
  Table table{.key = "properties",
              .columns = {{"", Unit::Port}, {"property"}, {"value"}, {"since"}, {"until"}},
              .when_empty = "No value is known."};
  if (ends.empty()) return table;
  for (const Property property : properties) {
    const storage::PropertyFilter filter{period,
                                         subjects_of(ends, info(property).owner == Owner::Device)};
    for (const storage::PropertySpan& span : scope.source().reader().properties(property, filter)) {
      const auto* text = std::get_if<std::string>(&span.value);
      table.rows.push_back({scope.names().named(span.subject, std::max(span.since, period.since)),
                            info(property).name,
                            text ? Cell(*text) : Cell(std::get<double>(span.value)), span.since,
                            span.until});
    }
    scope.source().check_rows(table.rows.size());
  }
  return table;
}

}  // namespace perfmgr::commands
