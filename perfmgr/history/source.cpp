#include "perfmgr/history/source.h"

#include <algorithm>

#include "base/units.h"
#include "perfmgr/history/stored_names.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/tables/clock_table.h"

namespace perfmgr::history {

using namespace std::chrono_literals;

namespace {

// Two clocks that are both right, or a sweep that ends while a query starts, differ by less.
constexpr Milliseconds kClockTolerance = 1min;

Time end_of(const SweepStats& sweep) { return sweep.started + sweep.took + 1ms; }

}  // namespace

void Notes::add(std::string text) {
  if (!std::ranges::count(all_, text)) all_.push_back(std::move(text));
}

std::vector<std::string> Notes::take() {
  return {all_.begin() + std::ptrdiff_t(std::exchange(taken_, all_.size())), all_.end()};
}

Source::Source(std::string database, std::string node_name_map, Time now, Limits limits)
    : database_(std::move(database)),
      node_name_map_(std::move(node_name_map)),
      now_(now),
      limits_(std::move(limits)) {}

Source::~Source() = default;

storage::Reader& Source::reader() {
  if (!reader_) {
    if (limits_.before_opening) limits_.before_opening(database_);
    reader_ = std::make_unique<storage::Reader>(database_);
    reader_->set_interrupt([this] { check(); });
  }
  return *reader_;
}

const storage::Status& Source::status() {
  if (!status_) status_ = std::make_unique<storage::Status>(reader().status());
  return *status_;
}

std::shared_ptr<StoredNames> Source::stored_names() {
  if (!names_) names_ = std::make_shared<StoredNames>(*this, node_name_map_);
  return names_;
}

Time Source::present() {
  const std::optional<SweepStats>& last = status().last_sweep;
  if (!last) return now_;
  const Time end = end_of(*last);
  if (end <= now_ + kClockTolerance) return std::max(now_, end);
  // It is the last sweeps that are misdated if they are apart from a history that is in the past.
  const auto recordings = reader().recordings(Period::everything());
  const auto has_begun = [&](const storage::Recording& each) { return each.period.since <= now_; };
  return std::ranges::any_of(recordings, has_begun) && !has_begun(recordings.back()) ? now_ : end;
}

std::optional<Period> Source::recorded() { return recorded_before(present() + kClockTolerance); }

std::optional<Period> Source::recorded_before(Time limit) {
  const storage::Status& kept = status();
  if (!kept.last_sweep) return {};
  const Time since = kept.earliest.value_or(kept.last_sweep->started);
  Time until = since + 1ms;
  for (const Time end : {end_of(*kept.last_sweep), kept.samples ? kept.samples->until : Time()}) {
    if (end <= limit) until = std::max(until, end);
  }
  // After a step of the clock, the last sweep is not the latest.
  for (const storage::Recording& recording : reader().recordings({until, limit})) {
    until = std::max(until, std::min(recording.period.until + kClockTolerance, limit));
  }
  return Period{since, std::min(until, kept.excerpt.value_or(Period::everything()).until)};
}

Period Source::recorded_part(Period period) {
  std::optional<Period> kept = recorded_before(std::max(period.until, present()) + kClockTolerance);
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

Milliseconds Source::finest_step(Period period) {
  const std::optional<Period> kept = recorded();
  return kept ? reader().resolution(std::max(period.since, kept->since)) : Milliseconds();
}

void Source::note(const storage::Coverage& coverage, Period asked) {
  if (coverage.resolution > 0ms && coverage.period != asked) {
    note(fmt::format("Only {} rollups are kept that far back, so this is about {}.",
                     format_duration(coverage.resolution), reports::period_text(coverage.period)));
  }
}

void Source::note_clock_steps(Period period) {
  const std::vector<ClockSetting> settings = storage::read_clock_settings(reader().database());
  const auto last = std::find_if(settings.rbegin(), settings.rend(), [&](const auto& each) {
    return std::chrono::abs(each.step) > kClockTolerance &&
           period.contains(each.before) != period.contains(each.since);
  });
  if (last == settings.rend()) return;
  note(fmt::format(
      "The recorder's clock went from {} to {}, so some counts may be dated outside this period.",
      format_local(last->before), format_local(last->since)));
}

std::vector<std::string> Source::take_notes() {
  if (reader_) {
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
    if (run.imported) {
      note(status().sweep_count == 1
               ? "The data is one imported snapshot, which shows no traffic, growth or congestion."
               : "The data is imported snapshots, and shows only the sums between them.");
    }
  }
  return notes_.take();
}

void Source::check() const {
  if ((limits_.deadline && std::chrono::steady_clock::now() >= *limits_.deadline) ||
      (limits_.cancelled && limits_.cancelled())) {
    throw LimitError("the question takes too long. Ask about fewer ports or a shorter period.");
  }
}

void Source::check_rows(size_t rows) const {
  if (rows > limits_.rows) {
    throw LimitError("the answer has more than {}. Ask about fewer ports or a shorter period.",
                     reports::count_of(limits_.rows, "row"));
  }
}

}  // namespace perfmgr::history
