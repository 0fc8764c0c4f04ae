#include "perfmgr/history/context.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "base/units.h"
#include "naming/host_list.h"
#include "perfmgr/history/name_book.h"
#include "perfmgr/history/time_text.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::history {
namespace {

using namespace std::chrono_literals;

template <typename Parse>
auto parse_option(const Arguments& arguments, std::string_view option, Parse parse)
    -> std::optional<decltype(parse(""))> {
  const std::optional<std::string> text = arguments.get(option);
  if (!text) return {};
  try {
    return parse(*text);
  } catch (const UsageError& error) {
    throw UsageError("--{}: {}", option, error.what());
  }
}

// From the oldest thing kept to just after the last reading.
std::optional<Period> recorded(const storage::Status& status) {
  if (!status.last_sweep) return {};
  const Time since = status.earliest.value_or(status.last_sweep->started);
  const Time until = std::max(status.last_sweep->started + status.last_sweep->took + 1ms,
                              status.samples ? status.samples->until : Time());
  return Period{since, std::min(until, status.excerpt.value_or(Period::everything()).until)};
}

// The shell parts "--since yesterday 14:00", and leaves its second half among the selectors.
void refuse_stray_time(const Context& context, std::span<const std::string> selectors) {
  for (const char* option : {"since", "until", "at"}) {
    const std::optional<std::string> start = context.arguments().get(option);
    for (const std::string& rest : start ? selectors : selectors.first(0)) {
      const std::string whole = *start + " " + rest;
      if (!is_time(whole)) continue;
      throw UsageError("'{}' is not a selector. A time with spaces needs quotes: --{} '{}'.",
                       printable(rest), option, printable(whole));
    }
  }
}

void check_port_numbers(storage::Reader& reader, std::span<const naming::Selection> selections,
                        const std::function<std::string(Guid)>& name) {
  uint8_t count = 0;
  std::optional<Guid> previous;
  for (const naming::Selection& selection : selections) {
    if (!selection.port) return;
    if (std::exchange(previous, selection.node) == selection.node) continue;  // its lowest will do
    const Topology topology = reader.topology(Period::everything().until, {&selection.node, 1});
    count = topology.nodes().empty() ? 0 : topology.nodes()[0].port_count;
    if (count == 0 || *selection.port <= count) return;
  }
  throw UsageError("{} has no port {}, only {}.", name(selections.back().node),
                   *selections.back().port, reports::count_of(count, "port"));
}

void note_moves(Context& context, const NameBook& book,
                std::span<const naming::Selection> selections) {
  constexpr size_t kMostNamed = 3;
  const std::vector<std::string> moves = book.describe_moves(selections);
  for (size_t i = 0; i < std::min(moves.size(), kMostNamed); ++i) context.note(moves[i]);
  if (moves.size() > kMostNamed) {
    context.note(fmt::format("{} more changed their host's name.", moves.size() - kMostNamed));
  }
}

}  // namespace

struct Context::Loaded {
  std::optional<storage::Reader> reader;
  std::optional<storage::Status> status;
  std::optional<NameBook> name_book;
  std::vector<std::string> notes;
  size_t notes_taken = 0;
};

Context::Context(Environment environment, Arguments arguments)
    : environment_(std::move(environment)),
      arguments_(std::move(arguments)),
      loaded_(std::make_unique<Loaded>()) {}

Context::~Context() = default;

storage::Reader& Context::reader() {
  if (!loaded_->reader) {
    loaded_->reader.emplace(environment_.database);
    loaded_->reader->set_interrupt([this] { check(); });
  }
  return *loaded_->reader;
}

const storage::Status& Context::status() {
  if (!loaded_->status) loaded_->status = reader().status();
  return *loaded_->status;
}

NameBook& Context::name_book() {
  if (loaded_->name_book) return *loaded_->name_book;
  std::optional<naming::SwitchMap> map;
  if (!environment_.node_name_map.empty()) {
    map = naming::read_switch_map(environment_.node_name_map);
    for (const std::string& problem : map->problems) note(problem);
  }
  return loaded_->name_book.emplace(reader(), std::move(map));
}

void Context::date_names(Period period) { name_book().set_period(period); }

const Names& Context::names() { return name_book().all(); }

const NodeName* Context::name(Guid node) { return name_book().find(node); }

reports::NamedPort Context::named(PortKey port) { return *named(std::optional(port)); }

std::optional<reports::NamedPort> Context::named(const std::optional<PortKey>& port,
                                                 std::optional<Time> time) {
  if (!port) return {};
  const NodeName* found = time ? name_book().find(port->node, *time) : name(port->node);
  return reports::NamedPort{*port, found ? found->text() : to_string(port->node)};
}

void Context::forget_names() { loaded_->name_book.reset(); }

std::optional<Time> Context::time(std::string_view option) const {
  return parse_option(arguments_, option,
                      [&](std::string_view text) { return parse_time(text, environment_.now); });
}

std::optional<Milliseconds> Context::duration(std::string_view option) const {
  return parse_option(arguments_, option, [](std::string_view text) {
    const Milliseconds duration = parse_duration(text);
    if (duration < 1ms) throw UsageError("'{}' is too short. Give 1ms or more.", printable(text));
    return duration;
  });
}

std::optional<uint64_t> Context::number(std::string_view option) const {
  return parse_option(arguments_, option, [](std::string_view text) {
    uint64_t number = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
    if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) {
      throw UsageError("'{}' is not a whole number, such as 20.", printable(text));
    }
    return number;
  });
}

size_t Context::limit(size_t by_default) const {
  const uint64_t limit = number("limit").value_or(by_default);
  return limit == 0 ? SIZE_MAX : limit;
}

Period Context::period() { return period(1h); }

Period Context::period_or_everything() { return period(std::nullopt); }

Period Context::period(std::optional<Milliseconds> default_length) {
  const std::optional<Time> since = time("since");
  const std::optional<std::string> until_text = arguments_.get("until");
  Period period = Period::everything();
  if (since && until_text) {
    period = *parse_option(arguments_, "until", [&](std::string_view text) {
      return parse_period(*arguments_.get("since"), text, environment_.now);
    });
  } else if (since || until_text || default_length) {
    const std::optional<Period> kept = recorded(status());
    period.until = time("until").value_or(std::max(environment_.now, kept ? kept->until : Time()));
    if (!since && !until_text && kept && kept->until <= period.until - *default_length) {
      period.until = kept->until;
      note(fmt::format("The recording ended at {}, so this is about its last hour.",
                       format_local(kept->until)));
    }
    if (default_length) period.since = std::max(period.until - *default_length, Time());
    if (since) period.since = *since;
  }
  if (period.since >= period.until) {
    if (!until_text) {
      throw UsageError("--since is {}, which is still to come. Give a time in the past.",
                       format_local(period.since));
    }
    throw UsageError(
        "the period starts at {} and ends at {}. Give a --since that is before --until.",
        format_local(period.since), format_local(period.until));
  }
  date_names(period);
  return period;
}

Period Context::recorded_part(Period period) {
  std::optional<Period> kept = recorded(status());
  if (kept && status().run.mode == Mode::Health) {  // whose first sample is its first error
    for (const storage::Recording& recording : reader().recordings(Period::everything())) {
      kept->since = std::min(kept->since, recording.period.since);
    }
  }
  if (kept && kept->overlaps(period)) {
    return {std::max(period.since, kept->since), std::min(period.until, kept->until)};
  }
  note(kept ? fmt::format("Nothing was recorded in this period. The history is from {}.",
                          reports::period_text(*kept))
            : "Nothing has been recorded yet.");
  return period;
}

Milliseconds Context::finest_step(Period period) {
  const std::optional<Period> kept = recorded(status());
  return kept ? reader().resolution(std::max(period.since, kept->since)) : Milliseconds();
}

std::vector<naming::Selection> Context::select(std::span<const std::string> selectors,
                                               Period period) {
  const std::string selector = fmt::to_string(fmt::join(selectors, "\n"));
  naming::Matches matches;
  try {
    matches = name_book().match(naming::match_strictly, selector, period);
  } catch (const UsageError&) {
    refuse_stray_time(*this, selectors);
    throw;
  }
  check_port_numbers(reader(), matches.found, [&](Guid node) {
    return named(PortKey{node, 0}).name;
  });
  if (!matches.missed.empty()) {
    note(fmt::format("Not in the fabric: {:.300}.",
                     naming::compress_host_list(std::move(matches.missed))));
  }
  note_moves(*this, name_book(), matches.found);
  return std::move(matches.found);
}

std::vector<naming::Selection> Context::selections(Period period) {
  if (arguments_.has("selector")) return select(arguments_.all("selector"), period);
  date_names(period);
  if (const size_t moves = name_book().moves(); moves > 0) {
    note(fmt::format("The host of {} changed in this period. Totals go by the later name.",
                     reports::count_of(moves, "adapter")));
  }
  return {};
}

naming::Matches Context::match(std::string_view selector, Period period) {
  naming::Matches matches = name_book().match(naming::match, selector, period);
  note_moves(*this, name_book(), matches.found);
  return matches;
}

const Periods& Context::tenure(Guid node) { return name_book().tenure(node); }

void Context::note(std::string text) {
  if (!std::ranges::count(loaded_->notes, text)) loaded_->notes.push_back(std::move(text));
}

void Context::note(const storage::Coverage& coverage, Period asked) {
  if (coverage.resolution > 0ms && coverage.period != asked) {
    note(fmt::format("Only {} rollups are kept that far back, so this is about {}.",
                     format_duration(coverage.resolution), reports::period_text(coverage.period)));
  }
}

std::vector<std::string> Context::take_notes() {
  if (loaded_->reader) {
    if (const auto& damage = reader().damage(); !damage.empty()) {
      note(fmt::format("Left out as damaged: {}. 'perfmgr-query status --verify' lists them all.",
                       reports::count_of(damage.size(), "chunk")));
    }
    const RunInfo& run = status().run;
    if (run.shard.count > 1) {
      note(fmt::format("This is shard {}/{}: it sees the counters of only a part of the fabric.",
                       run.shard.number, run.shard.count));
    }
    if (run.simulated) note("The data is simulated.");
  }
  const size_t first = std::exchange(loaded_->notes_taken, loaded_->notes.size());
  return {loaded_->notes.begin() + std::ptrdiff_t(first), loaded_->notes.end()};
}

void Context::check() const {
  const Limits& limits = environment_.limits;
  if ((limits.deadline && std::chrono::steady_clock::now() >= *limits.deadline) ||
      (limits.cancelled && limits.cancelled())) {
    throw LimitError("the question takes too long. Ask about fewer ports or a shorter period.");
  }
}

void Context::check_rows(size_t rows) const {
  if (rows > environment_.limits.rows) {
    throw LimitError("the answer has more than {}. Ask about fewer ports or a shorter period.",
                     reports::count_of(environment_.limits.rows, "row"));
  }
}

}  // namespace perfmgr::history
