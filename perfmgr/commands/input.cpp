#include "perfmgr/commands/input.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "base/units.h"
#include "perfmgr/commands/options.h"
#include "perfmgr/commands/time_text.h"
#include "storage/status.h"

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

// The shell splits "--since yesterday 14:00", and leaves its second half among the selectors.
void refuse_stray_time(const Arguments& arguments) {
  const std::span<const std::string> selectors = arguments.all("selector");
  for (const char* option : {"since", "until", "at"}) {
    const std::optional<std::string> start = arguments.get(option);
    for (const std::string& rest : start ? selectors : selectors.first(0)) {
      const std::string whole = *start + " " + rest;
      if (!is_time(whole)) continue;
      throw UsageError("'{}' is not a selector. A time with spaces needs quotes: --{} '{}'.",
                       printable(rest), option, printable(whole));
    }
  }
}

}  // namespace

Input::Input(Environment environment, Arguments arguments)
    : environment_(std::move(environment)),
      arguments_(std::move(arguments)),
      source_(environment_.database, environment_.node_name_map, environment_.now,
              environment_.limits) {}

std::optional<Time> Input::time(std::string_view option) const {
  return parse_option(arguments_, option,
                      [&](std::string_view text) { return parse_time(text, environment_.now); });
}

std::optional<Milliseconds> Input::duration(std::string_view option) const {
  return parse_option(arguments_, option, [](std::string_view text) {
    const Milliseconds duration = parse_duration(text);
    if (duration < 1ms) throw UsageError("'{}' is too short. Give 1ms or more.", printable(text));
    return duration;
  });
}

std::optional<uint64_t> Input::number(std::string_view option) const {
  return parse_option(arguments_, option, [](std::string_view text) {
    uint64_t number = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
    if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) {
      throw UsageError("'{}' is not a whole number, such as 20.", printable(text));
    }
    return number;
  });
}

size_t Input::limit(size_t by_default) const {
  const uint64_t limit = number("limit").value_or(by_default);
  return limit == 0 ? SIZE_MAX : limit;
}

Period Input::period() { return period(1h); }

Period Input::period_or_everything() { return period(std::nullopt); }

Period Input::period(std::optional<Milliseconds> default_length) {
  const std::optional<Time> since = time("since");
  const std::optional<std::string> until_text = arguments_.get("until");
  Period period = Period::everything();
  if (since && until_text) {
    period = *parse_option(arguments_, "until", [&](std::string_view text) {
      return parse_period(*arguments_.get("since"), text, environment_.now);
    });
  } else if (since || until_text || default_length) {
    const std::optional<Period> kept = source_.recorded();
    // Snapshots lie hours or days apart, so the last hour would hold no answer.
    if (!since && !until_text && kept && source_.status().run.imported) return *kept;
    period.until = time("until").value_or(source_.present());
    if (!since && !until_text && kept && kept->until <= period.until - *default_length) {
      period.until = kept->until;
      source_.note(fmt::format("The recording ended at {}, so this is about its last hour.",
                               format_local(kept->until)));
    }
    if (default_length) period.since = std::max(period.until - *default_length, Time());
    if (since) period.since = *since;
    source_.note_clock_steps(period);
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
  return period;
}

Period Input::moment() {
  if (arguments_.has("at") && (arguments_.has("since") || arguments_.has("until"))) {
    throw UsageError("--at names one moment. Give it, or --since and --until, but not both.");
  }
  if (arguments_.has("since")) return period();
  const auto& last = source_.status().last_sweep;
  const Time latest = std::max(environment_.now, last ? last->started + last->took : Time());
  const Time at = time(arguments_.has("at") ? "at" : "until").value_or(latest);
  return {at, at + Milliseconds(1)};
}

history::Question Input::question(Period period) const {
  const std::span<const std::string> selectors = arguments_.all("selector");
  return {.period = period,
          .selectors = {selectors.begin(), selectors.end()},
          .skip_unknown = arguments_.has("skip-unknown"),
          .type = parse_type(arguments_),
          .step = duration("step"),
          .points = number("points")};
}

history::Scope Input::scope(Period period) {
  try {
    return {source_, question(period)};
  } catch (const UsageError&) {
    refuse_stray_time(arguments_);
    throw;
  }
}

history::Selected Input::select(Period period) {
  try {
    return history::select(source_, arguments_.all("selector"), period);
  } catch (const UsageError&) {
    refuse_stray_time(arguments_);
    throw;
  }
}

}  // namespace perfmgr::commands
