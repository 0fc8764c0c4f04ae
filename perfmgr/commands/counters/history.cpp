#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "fabric/gauges.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/counters/event_marks.h"
#include "perfmgr/commands/counters/overview.h"
#include "perfmgr/commands/counters/slow_tables.h"
#include "perfmgr/commands/tables/fields.h"
#include "perfmgr/history/slow_history.h"
#include "perfmgr/history/step.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/status.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

constexpr size_t kBarWidth = 6;
constexpr size_t kMostSparks = 64;
constexpr size_t kMostSparklines = 1000;

// People are spared the packet rates unless they ask for them.
std::vector<Field> fields_for(const CounterChoice& choice, bool asked, bool summed) {
  std::vector<Field> fields{covered_field()};
  for (const Counter counter : choice.counters) {
    if (is_detail(counter)) continue;
    const bool error = kErrorCounters.has(counter);
    fields.push_back(total_field(counter).shown_to(error ? Audience::All : Audience::Programs));
    if (kByteCounters.has(counter)) {
      const Field utilisation = utilisation_field(counter);
      fields.insert(fields.end(),
                    {rate_field(counter), utilisation, utilisation.as_bar(kBarWidth)});
    } else if (counter == Counter::XmitWait) {
      fields.insert(fields.end(), {stall_field(), stall_field().as_bar(kBarWidth)});
      if (summed) fields.push_back(worst_stall_field());
      const Audience audience = asked ? Audience::All : Audience::Programs;
      fields.insert(fields.end(), {stalled_seconds_field().shown_to(audience),
                                   lost_bandwidth_field().shown_to(audience)});
    } else if (!error) {
      fields.push_back(rate_field(counter).shown_to(asked ? Audience::All : Audience::Programs));
    }
  }
  if ((choice.swept() & kByteCounters) == kByteCounters) {
    fields.push_back(peak_field().shown_to(asked ? Audience::All : Audience::Programs));
  }
  if (choice.error_sum) fields.push_back(errors_field());
  return fields;
}

// A gauge has its mean, least, greatest and last.
void append_slow_columns(SlowSeries series, std::vector<Column>& columns) {
  if (!series.is_gauge()) return columns.push_back(counter_column(series.counter()));
  const std::string name(series.name());
  columns.insert(columns.end(), {{name},
                                 {name + "_least", Unit::None, "least"},
                                 {name + "_greatest", Unit::None, "greatest"},
                                 for_programs(name + "_last")});
}

void append_slow_cells(SlowSeries series, const SlowSummary& sum, Row& row) {
  if (!series.is_gauge()) return row.push_back(count_cell(sum));
  const double mean = sum.known ? std::round(sum.mean()) : 0;
  for (const double steps : {mean, double(sum.least), double(sum.greatest), double(sum.last)}) {
    row.push_back(sum.known ? Cell(in_units(series.gauge(), steps)) : Cell());
  }
}

class History {
 public:
  History(Input& input, Period period, CounterChoice choice)
      : input_(input),
        scope_(input.scope(period)),
        groups_(
            parse_groups(input.arguments(), scope_, scope_.has_selectors() ? Per::Port : Per::All)),
        query_{period,
               choose_step(input.source(), input.question(period),
                           ports_to_read(groups_, input.question(period)), groups_.size()),
               std::move(choice)},
        fields_(fields_for(query_.choice, input.arguments().has("counters"),
                           groups_.per() != Per::Port)) {}

  Milliseconds step() const { return query_.step; }

  std::string summary() const {
    std::string subject =
        groups_.per() == Per::All
            ? count_of(groups_.size() > 0 ? groups_.members(0).size() : 0, "port") + " added up"
            : count_of(groups_.size(), input_.arguments().get_or("per", "port"));
    if (groups_.size() == 1 && groups_.per() != Per::All) {
      const Row cells = groups_.cells(0);
      subject = cell_text(cells[groups_.per() == Per::Switch]);
      if (groups_.per() <= Per::Link) {
        subject += fmt::format(" to {}, {}", cell_text(cells[1]),
                               to_string(scope_.port(groups_.members(0)[0]).rate));
      }
    }
    const bool each_sample = query_.step < input_.source().status().run.interval;
    return fmt::format(
        "{}, {}, {}", subject, period_text(query_.period),
        each_sample ? "sample by sample" : "in steps of " + format_duration(query_.step));
  }

  std::vector<Column> columns() const {
    const bool precise = query_.step % std::chrono::seconds(1) != Milliseconds();
    std::vector<Column> columns{{"time", precise ? Unit::PreciseTime : Unit::None},
                                for_programs("until")};
    for (Column column : groups_.columns()) {
      if (groups_.size() == 1 || column.key == "far") column.audience = Audience::Programs;
      columns.push_back(std::move(column));
    }
    append_columns(fields_, columns);
    for (const SlowSeries series : slow_series_) append_slow_columns(series, columns);
    columns.insert(columns.end(), {for_programs("events"), for_people("events")});
    return columns;
  }

  void stream(RowSink& sink) {
    EventMarks marks(groups_, input_.question(query_.period), query_.step);
    size_t current = SIZE_MAX;
    Row subject;
    read_series(groups_, query_, [&](size_t group, const Point& point) {
      if (group != std::exchange(current, group)) {
        marks.start(groups_.members(group));
        subject = groups_.cells(group);
      }
      sink.add(row_of(subject, point, marks.take_before(point.period.until)));
      if (has_overview()) overview_.add(group, point, query_);
    });
  }

  bool has_overview() const {
    return groups_.size() > 1 && groups_.size() <= kMostSparklines &&
           !input_.arguments().has("counters") &&
           query_.period.length() / query_.step < int64_t(kMostSparks);
  }

  // With --table it is rendered alone, and must read the history itself.
  Table overview_table() {
    Table table = overview_.table(groups_);
    if (input_.arguments().has("table")) {
      table.stream = [this, draw = table.stream](RowSink& sink) {
        read_series(groups_, query_,
                    [&](size_t group, const Point& point) { overview_.add(group, point, query_); });
        draw(sink);
      };
    }
    return table;
  }

 private:
  Row row_of(const Row& subject, const Point& point, Words events) const {
    Row row{point.period.since, point.period.until};
    row.insert(row.end(), subject.begin(), subject.end());
    append_cells(fields_, point.usage, row);
    for (size_t i = 0; i < slow_series_.size(); ++i) {
      append_slow_cells(slow_series_[i], point.slow[i], row);
    }
    row.push_back(events);
    if (point.usage.empty() && std::ranges::all_of(point.slow, &SlowSummary::empty))
      events.insert(events.begin(),
                    fmt::format("(no samples for {})", format_duration(point.period.length())));
    row.push_back(Cell(std::move(events)).with(Tone::Warning));
    return row;
  }

  Input& input_;
  Scope scope_;
  Groups groups_;
  SeriesQuery query_;
  std::vector<Field> fields_;
  std::vector<SlowSeries> slow_series_ = query_.choice.slow_series();
  Overview overview_;
};

Report answer(Input& input) {
  const std::string usual[] = {"xmit_bytes,rcv_bytes,xmit_packets,rcv_packets,xmit_wait,errors"};
  const Arguments& arguments = input.arguments();
  CounterChoice choice =
      parse_counter_choice(arguments.has("counters") ? arguments.all("counters") : usual);
  const Period period = input.source().recorded_part(input.period());
  note_health_mode(input.source(), choice.swept());
  Report report = report_about(period);
  std::optional<Table> properties;
  if (!choice.properties.empty()) {
    const Scope scope = input.scope(period);
    properties = properties_table(scope, ends_of(scope, false), period, choice.properties);
    if (choice.swept().empty() && choice.slow_series().empty()) {
      report.tables.push_back(std::move(*properties));
      return report;
    }
  }
  const auto history = std::make_shared<History>(input, period, std::move(choice));
  report.summary = history->summary();
  report.add_fact(for_programs("step_seconds"), history->step());
  report.tables.push_back({.key = "history",
                           .columns = history->columns(),
                           .when_empty = "No samples.",
                           .stream = [history](RowSink& sink) { history->stream(sink); }});
  if (history->has_overview()) report.tables.push_back(history->overview_table());
  if (properties) report.tables.push_back(std::move(*properties));
  return report;
}

}  // namespace

Command history_command() {
  return {
      .spec = {.name = "history",
               .summary = "Ports' counters over time",
               .positionals = {selector_argument()},
               .options = {since_option(), until_option(), step_option("row"), points_option("row"),
                           counters_option("bytes, packets, stall and errors"),
                           per_option(Per::All, "port, or all without a selector"), type_option(),
                           skip_unknown_option()},
               .examples =
                   {{"perfmgr-query history leaf07:12", "One port over the last hour"},
                    {"perfmgr-query history 'node[001-064]' --per all --since 'tuesday 09:00' "
                     "--until 11:00",
                     "A job's hosts, added up"},
                    {"perfmgr-query history node001 --since 7d --step 1h --counters symbol_errors",
                     "When the errors came"}}},
      .answer = answer};
}

}  // namespace perfmgr::commands
