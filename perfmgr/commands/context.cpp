#include "perfmgr/commands/context.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "base/units.h"
#include "naming/host_list.h"
#include "naming/namer.h"
#include "perfmgr/commands/quick_select.h"
#include "perfmgr/commands/time_text.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"

namespace perfmgr::commands {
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

constexpr Milliseconds kShortRollup = 5min;
constexpr Milliseconds kLongRollup = 1h;

// A rollup starts on a round time, so one that reaches into the finer tier adds nothing older.
Time reach(Time finer, const std::optional<Period>& rollups, Milliseconds length) {
  return rollups && rollups->since + length <= finer ? rollups->since : finer;
}

Time oldest_sample(const storage::Status& status) {
  return status.samples ? status.samples->since : status.last_sweep->started;
}

// From the oldest thing kept to just after the last reading.
std::optional<Period> recorded(const storage::Status& status) {
  if (!status.last_sweep) return {};
  const Time since =
      reach(reach(oldest_sample(status), status.minutes, kShortRollup), status.hours, kLongRollup);
  const Time until = std::max(status.last_sweep->started + status.last_sweep->took + 1ms,
                              status.samples ? status.samples->until : Time());
  return Period{since, std::min(until, status.excerpt.value_or(Period::everything()).until)};
}

}  // namespace

struct Context::Loaded {
  std::optional<storage::Reader> reader;
  std::optional<storage::Status> status;
  std::optional<Names> names;
  Names few_names;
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

const Names& Context::names() {
  if (loaded_->names) return *loaded_->names;
  Names names = reader().names();
  if (!environment_.node_name_map.empty()) {
    const naming::SwitchMap map = naming::read_switch_map(environment_.node_name_map);
    for (const std::string& problem : map.problems) note(problem);
    naming::apply_map(map, names);
  }
  return loaded_->names.emplace(std::move(names));
}

void Context::forget_names() {
  loaded_->names.reset();
  loaded_->few_names.clear();
}

reports::NamedPort Context::named(PortKey port) {
  // Most answers name a few nodes, and reading every name would take longer than the rest.
  constexpr size_t kMostSingleLookups = 256;
  Names& few = loaded_->few_names;
  if (loaded_->names || !environment_.node_name_map.empty() || few.size() >= kMostSingleLookups) {
    return {port, name_of(names(), port.node)};
  }
  if (!few.contains(port.node)) few.merge(reader().names({&port.node, 1}));
  return {port, name_of(few, port.node)};
}

std::optional<reports::NamedPort> Context::named(const std::optional<PortKey>& port) {
  if (!port) return {};
  return named(*port);
}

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
    throw UsageError(
        "the period starts at {} and ends at {}. Give a --since that is before --until.",
        format_local(period.since), format_local(period.until));
  }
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
  if (!kept) return {};
  const Time since = std::max(period.since, kept->since), samples = oldest_sample(status());
  if (since >= samples) return {};
  return since >= reach(samples, status().minutes, kShortRollup) ? kShortRollup : kLongRollup;
}

std::vector<naming::Selection> Context::select(std::span<const std::string> selectors,
                                               Period period) {
  const std::string selector = fmt::to_string(fmt::join(selectors, "\n"));
  if (environment_.node_name_map.empty()) {
    if (auto found = quick_select(reader(), selector, period); !found.empty()) return found;
  }
  const std::vector<NodeListing> nodes = reader().nodes(period);
  std::vector<naming::Selection> selections = naming::select(selector, nodes, names());
  if (selector.find('[') == std::string::npos) return selections;
  if (auto missed = naming::match(selector, nodes, names()).missed; !missed.empty()) {
    note(fmt::format("Not in the fabric: {:.300}.", naming::compress_host_list(std::move(missed))));
  }
  return selections;
}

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

}  // namespace perfmgr::commands
