#include <algorithm>
#include <map>

#include "base/units.h"
#include "perfmgr/commands/basic_commands.h"
#include "perfmgr/commands/event_rows.h"
#include "perfmgr/commands/fields.h"
#include "perfmgr/commands/series.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace reports;

constexpr size_t kBarWidth = 6;
constexpr size_t kMostSparks = 64;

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

std::vector<naming::Selection> selections_of(const Scope& scope,
                                             std::span<const uint32_t> positions) {
  std::vector<naming::Selection> selections;
  for (const uint32_t i : positions)
    selections.push_back({scope.keys()[i].node, scope.keys()[i].number});
  std::ranges::sort(selections);
  return selections;
}

// Hands out the events of one group after another, as their rows go by.
class EventMarks {
 public:
  EventMarks(Context& context, Period period) : all_(context.reader().events(period)) {
    for (const Event& event : all_) {
      by_node_[event.subject ? event.subject->node : Guid()].push_back(&event);
      if (event.other) by_node_[event.other->node].push_back(&event);
    }
  }

  void start(std::span<const naming::Selection> selections) {
    waiting_ = by_node_[Guid()];  // the recorder's own explain holes in every group
    for (size_t i = 0; i < selections.size(); ++i) {
      if (i > 0 && selections[i].node == selections[i - 1].node) continue;
      for (const Event* event : by_node_[selections[i].node]) {
        if (concerns(*event, selections)) waiting_.push_back(event);
      }
    }
    std::ranges::sort(waiting_, std::greater());
    waiting_.erase(std::unique(waiting_.begin(), waiting_.end()), waiting_.end());
  }

  // Each kind once, in the order that it first happened.
  Words take_before(Time time) {
    Words kinds;
    for (; !waiting_.empty() && waiting_.back()->time < time; waiting_.pop_back()) {
      const std::string_view kind = to_string(waiting_.back()->kind);
      if (!std::ranges::count(kinds, kind)) kinds.emplace_back(kind);
    }
    return kinds;
  }

 private:
  std::vector<Event> all_;
  std::unordered_map<Guid, std::vector<const Event*>> by_node_;
  std::vector<const Event*> waiting_;  // the latest first
};

class History {
 public:
  History(Context& context, Period period, CounterChoice choice)
      : context_(context),
        scope_(context, period),
        groups_(context, scope_,
                parse_per(context, context.arguments().has("selector") ? Per::Port : Per::All)),
        query_{period, choose_step(context, period, scope_.size(), groups_.size()),
               std::move(choice)},
        fields_(fields_for(query_.choice, context.arguments().has("counters"),
                           groups_.per() != Per::Port)) {}

  Milliseconds step() const { return query_.step; }

  std::string summary() const {
    std::string subject = count_of(scope_.size(), "port");
    if (groups_.per() == Per::All) subject += " added up";
    if (groups_.size() == 1 && groups_.per() != Per::All) {
      const Row cells = groups_.cells(0);
      subject = cell_text(cells[groups_.per() == Per::Switch]);
      if (groups_.per() <= Per::Link) {
        subject += fmt::format(" to {}, {}", cell_text(cells[1]),
                               to_string(scope_.port(groups_.members(0)[0]).rate));
      }
    }
    return fmt::format("{}, {}, in steps of {}", subject, period_text(query_.period),
                       format_duration(query_.step));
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
    for (const Counter counter : query_.choice.details())
      columns.push_back(counter_column(counter));
    columns.insert(columns.end(), {for_programs("events"), for_people("events")});
    return columns;
  }

  void stream(RowSink& sink) {
    EventMarks marks(context_, query_.period);
    size_t current = SIZE_MAX;
    Row subject;
    read_series(context_, scope_, groups_, query_, [&](size_t group, const Point& point) {
      if (group != std::exchange(current, group)) {
        marks.start(selections_of(scope_, groups_.members(group)));
        subject = groups_.cells(group);
      }
      sink.add(row_of(subject, point, marks.take_before(point.period.until)));
      if (has_overview()) add_spark(group, point);
    });
  }

  bool has_overview() const {
    return groups_.size() > 1 && groups_.size() <= 1000 && !context_.arguments().has("counters") &&
           query_.period.length() / query_.step < int64_t(kMostSparks);
  }

  // One line for each group, once stream() has seen them all.
  Table overview_table() const {
    Table table{.key = "overview", .columns = groups_.columns(), .audience = Audience::People};
    table.columns.insert(table.columns.end(), {{"xmit"}, {"rcv"}, {"stall"}});
    table.stream = [this](RowSink& sink) {
      for (const size_t group : groups_.by_name()) {
        Row row = groups_.cells(group);
        const auto found = sparks_.find(group);
        for (const auto& values : found == sparks_.end() ? Sparks() : found->second) {
          row.push_back(sparkline(values, 1));
        }
        sink.add(row);
      }
    };
    return table;
  }

 private:
  using Sparks = std::array<std::vector<std::optional<double>>, 3>;

  Row row_of(const Row& subject, const Point& point, Words events) const {
    Row row{point.period.since, point.period.until};
    row.insert(row.end(), subject.begin(), subject.end());
    append_cells(fields_, point.usage, row);
    row.insert(row.end(), point.details.begin(), point.details.end());
    row.push_back(events);
    if (point.usage.empty())
      events.insert(events.begin(),
                    fmt::format("(no samples for {})", format_duration(point.period.length())));
    row.push_back(Cell(std::move(events)).with(Tone::Warning));
    return row;
  }

  void add_spark(size_t group, const Point& point) {
    const auto step_of = [&](Time time) { return time.time_since_epoch() / query_.step; };
    const Usage& usage = point.usage;
    const std::array cells{usage.utilisation(Counter::XmitBytes),
                           usage.utilisation(Counter::RcvBytes), usage.stall()};
    for (size_t i = 0; i < cells.size(); ++i) {
      auto& values = sparks_[group][i];
      values.resize(step_of(point.period.since) - step_of(query_.period.since));
      values.push_back(cells[i].number());
    }
  }

  Context& context_;
  Scope scope_;
  Groups groups_;
  SeriesQuery query_;
  std::vector<Field> fields_;
  std::map<size_t, Sparks> sparks_;
};

Report answer(Context& context) {
  const std::string usual[] = {"xmit_bytes,rcv_bytes,xmit_packets,rcv_packets,xmit_wait,errors"};
  const Arguments& arguments = context.arguments();
  CounterChoice choice =
      parse_counter_choice(arguments.has("counters") ? arguments.all("counters") : usual);
  const Period period = context.recorded_part(context.period());
  note_health_mode(context, choice.swept());
  if (!choice.details().empty()) context.note("Detail counters are stored only when they grow.");
  const auto history = std::make_shared<History>(context, period, std::move(choice));
  Report report = report_about(period);
  report.summary = history->summary();
  report.add_fact(for_programs("step_seconds"), history->step());
  report.tables.push_back({.key = "history",
                           .columns = history->columns(),
                           .when_empty = "No samples.",
                           .stream = [history](RowSink& sink) { history->stream(sink); }});
  if (history->has_overview()) report.tables.push_back(history->overview_table());
  return report;
}

}  // namespace

Command history_command() {
  return {
      .spec = {.name = "history",
               .summary = "Ports' counters over time",
               .positionals = {selector_argument()},
               .options = {since_option(),
                           until_option(),
                           {.name = "step",
                            .value_name = "DURATION",
                            .help = "The time that each row covers",
                            .shown_default = "a round one"},
                           {.name = "points",
                            .value_name = "N",
                            .help = "Choose a step that gives at most about so many rows",
                            .shown_default = "60"},
                           counters_option("bytes, packets, stall and errors"),
                           per_option(Per::All, "port, or all without a selector"),
                           type_option()},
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
