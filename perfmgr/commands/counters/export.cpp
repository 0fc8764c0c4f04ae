#include <algorithm>

#include "perfmgr/commands/command.h"
#include "perfmgr/commands/counters/slow_tables.h"
#include "perfmgr/commands/tables/fields.h"
#include "perfmgr/history/counter_choice.h"
#include "perfmgr/history/unrecorded.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

const std::vector<Column> kLeadingColumns{
    {"time", Unit::PreciseTime}, {"", Unit::Port}, {"seconds"}};

// One row, filled in again and again without allocating.
class ReusedRow {
 public:
  ReusedRow(const PeriodNames& names, std::span<const End> ends, Period period, size_t values)
      : names_(names), cells_(kLeadingColumns.size() + values) {
    for (const End& end : ends) {
      ports_.push_back(*names.named(end.port, period.since));
      renamed_.push_back(ports_.back() != names.named(end.port, period.until));
    }
  }

  // Returns the cells that follow the leading ones.
  Cell* start(size_t position, Time time, Milliseconds duration) {
    cells_[0].value = time;
    if (position != std::exchange(position_, position)) cells_[1].value = ports_[position];
    if (renamed_[position]) cells_[1] = names_.named(ports_[position].key, time);
    cells_[2].value = duration;
    return &cells_[kLeadingColumns.size()];
  }
  const Row& cells() const { return cells_; }

 private:
  const PeriodNames& names_;
  std::vector<NamedPort> ports_;
  std::vector<bool> renamed_;  // within the period
  Row cells_;
  size_t position_ = SIZE_MAX;
};

Table samples_table(Source& source, const PeriodNames& names, std::vector<End> ends,
                    storage::SampleQuery query, std::vector<Counter> counters) {
  Table table{.key = "samples", .columns = kLeadingColumns, .when_empty = "No samples."};
  for (const Counter counter : counters) table.columns.push_back(counter_column(counter));
  table.stream = [&source, names, ends = std::move(ends), query = std::move(query),
                  counters = std::move(counters)](RowSink& sink) {
    ReusedRow row(names, ends, query.period, counters.size());
    source.reader().samples(query, [&](size_t position, const Sample& sample) {
      if (!ends[position].tenure.contains(sample.time)) return;
      Cell* cell = row.start(position, sample.time, sample.duration);
      for (const Counter counter : counters) {
        if (sample.known.has(counter)) {
          cell->value = shown_count(counter, sample.deltas[counter]);
        } else {
          cell->value = std::monostate();
        }
        cell->marks = {.cleared = sample.cleared.has(counter),
                       .saturated = sample.saturated.has(counter),
                       .gap = sample.gap};
        ++cell;
      }
      sink.add(row.cells());
    });
  };
  return table;
}

Table details_table(Source& source, const PeriodNames& names, std::vector<End> ends,
                    storage::SampleQuery query, std::vector<Counter> counters) {
  Table table{
      .key = "details", .columns = kLeadingColumns, .when_empty = "No detail counter grew."};
  table.columns.insert(table.columns.end(), {{"counter"}, {"delta", Unit::Count}});
  table.stream = [&source, names, ends = std::move(ends), query = std::move(query),
                  counters = std::move(counters)](RowSink& sink) {
    ReusedRow row(names, ends, query.period, 2);
    source.reader().details(
        query,
        [&](size_t position, const DetailSample& sample) {
          if (!ends[position].tenure.contains(sample.time)) return;
          Cell* cells = row.start(position, sample.time, sample.duration);
          cells[0] = info(sample.counter).name;
          cells[1] = (sample.stuck() ? Cell() : Cell(sample.delta))
                         .with({.cleared = sample.cleared, .saturated = sample.saturated});
          sink.add(row.cells());
        },
        counters);
  };
  return table;
}

CounterChoice chosen_counters(const Arguments& arguments) {
  const std::string all[] = {"all"};
  CounterChoice choice =
      parse_counter_choice(arguments.has("counters") ? arguments.all("counters") : all);
  for (const Counter counter : choice.swept()) {
    if (!std::ranges::count(choice.counters, counter)) choice.counters.push_back(counter);
  }
  if (!choice.swept().empty() && !choice.details().empty()) {
    throw UsageError("{} is read at other times than the swept counters. Export it separately.",
                     info(choice.details()[0]).name);
  }
  if (!choice.counters.empty() + !choice.gauges.empty() + !choice.properties.empty() > 1) {
    throw UsageError(
        "counters, gauges and properties have different columns. Export them separately.");
  }
  return choice;
}

Report answer(Input& input) {
  CounterChoice choice = chosen_counters(input.arguments());
  const Period period = input.period_or_everything();
  const Scope scope = input.scope(period);
  std::vector<End> ends = ends_of(scope, input.arguments().has("both-ends"));
  if (!choice.properties.empty()) {
    return {.tables = {properties_table(scope, ends, period, choice.properties)}};
  }
  storage::SampleQuery query{.period = period, .counters = choice.swept()};
  for (const End& end : ends) query.ports.push_back(end.port);
  const Period recorded = input.source().recorded_part(period);
  if (query.counters.empty() ? recorded.since < input.source().reader().slow_samples_since()
                             : input.source().finest_step(recorded) > Milliseconds()) {
    input.source().note(
        "Older samples have expired. 'perfmgr-query history' reads the rollups that remain.");
  }
  note_health_mode(input.source(), query.counters);
  if (!choice.gauges.empty()) {
    return {.tables = {gauges_table(scope, std::move(ends), period, std::move(choice.gauges))}};
  }
  const auto make_table = query.counters.empty() ? details_table : samples_table;
  return {.tables = {make_table(input.source(), scope.names(), std::move(ends), std::move(query),
                                std::move(choice.counters))}};
}

}  // namespace

Command export_command() {
  return {
      .spec = {.name = "export",
               .summary = "Every stored sample",
               .positionals = {selector_argument()},
               .options = {since_option("the beginning"),
                           until_option(),
                           counters_option("all"),
                           type_option(),
                           {"both-ends", "", "Add the ports at the other ends of their cables"}},
               .examples =
                   {{"perfmgr-query export 'node[001-064]' --since 2h --format csv",
                     "A job's raw samples, for pandas or a spreadsheet"},
                    {"perfmgr-query export leaf07:12 --both-ends --since yesterday --format csv",
                     "One cable, for its vendor"},
                    {"perfmgr-query export --counters details --format csv",
                     "FEC blocks, reasons for discards and per-VL stalls"}},
               .details = "One row for each port and sample. A port's rows are in the order of "
                          "time, and ports take turns."},
      .answer = answer};
}

}  // namespace perfmgr::commands
