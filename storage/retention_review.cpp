#include "storage/retention_review.h"

#include <algorithm>

#include "base/units.h"
#include "storage/file_checks.h"
#include "storage/granularity.h"
#include "storage/samples/segments.h"
#include "storage/schema.h"
#include "storage/tables/purger.h"
#include "storage/tables/sweep_table.h"

namespace perfmgr::storage {
namespace {

using namespace std::chrono_literals;

constexpr int kLargeShare = 4;  // a quarter
// A recording this short is a trial.
constexpr Milliseconds kNegligibleLoss = 10min;

struct AgeSetting {
  std::string_view key;
  Milliseconds Retention::*member;
  std::string_view what;
  std::optional<Level> level;  // none for events
};

// Finest first, since each is kept at least as long as those before it.
const std::array<AgeSetting, 4> kAgeSettings{
    {{"keep-samples", &Retention::samples, "samples", Level::Samples},
     {"keep-5m-rollups", &Retention::minutes, "five-minute rollups", Level::Minutes},
     {"keep-1h-rollups", &Retention::hours, "hourly rollups", Level::Hours},
     {"keep-events", &Retention::events, "events and incidents", {}}}};

Milliseconds age_in_force(const AgeSetting& setting, const Retention& retention) {
  return setting.level ? age_limit(retention, *setting.level) : retention.events;
}

std::string size_text(uint64_t bytes) { return format_quantity(double(bytes), "B"); }

std::string length_text(Milliseconds length) {
  return format_duration(std::chrono::round<std::chrono::minutes>(length));
}

std::optional<Time> oldest(Database& database, std::optional<Level> level) {
  if (!level) {
    const auto time = database.integer("SELECT min(time) FROM events");
    return time ? std::optional(Time(Milliseconds(*time))) : std::nullopt;
  }
  const auto kept = level == Level::Samples
                        ? extent_of_samples(database)
                        : extent(database, level == Level::Minutes ? kFiveMinutes : kHourly);
  return kept ? std::optional(kept->since) : std::nullopt;
}

// Pauses and steps of the clock are left out, as they are from ages.
Milliseconds time_recorded(Database& database, Period period) {
  return Milliseconds(
      database
          .integer("SELECT sum(max(0, min(until, ?2) - max(since - lead_in, ?1))) FROM recordings",
                   period.since, period.until)
          .value_or(0));
}

// These two are empty unless the loss is large.
std::string loss_by_age(Database& database, const AgeSetting& setting, const Retention& retention) {
  const auto since = oldest(database, setting.level);
  if (!since) return "";
  const Time cutoff = recorded_time_ago(database, age_in_force(setting, retention));
  const Milliseconds lost = time_recorded(database, {*since, cutoff});
  const Milliseconds all = time_recorded(database, {*since, Period::everything().until});
  if (lost <= std::max(kNegligibleLoss, all / kLargeShare)) return "";
  return fmt::format("{} of the {} of {}, all before {}", length_text(lost), length_text(all),
                     setting.what, format_local(cutoff));
}

std::string loss_by_size(Database& database, uint64_t cap) {
  const uint64_t used =
      *database.integer("PRAGMA page_size") *
      (*database.integer("PRAGMA page_count") - *database.integer("PRAGMA freelist_count"));
  const uint64_t lost = used - std::min(used, cap_without_log(cap));
  const auto since = database.integer("SELECT min(since) FROM recordings");
  if (!since || lost <= used / kLargeShare) return "";
  return fmt::format("about {} of the {} recorded since {}", size_text(lost), size_text(used),
                     format_local(Time(Milliseconds(*since))));
}

// Whatever is wrong with a file that this cannot open, Store says so and does not purge it.
std::optional<Database> open_if_history(const std::string& path) {
  try {
    Database database(path, Access::Read);
    require_own_log(database);
    require_history(database);
    return database;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

RetentionReview review_retention(const std::string& path, const Retention& wanted,
                                 std::span<const std::string> confirmed) {
  RetentionReview review{wanted};
  std::optional<Database> database = open_if_history(path);
  const auto stored = database ? read_settings(*database) : std::nullopt;
  if (!stored) return review;

  const auto hold_back = [&](std::string_view key, const std::string& value,
                             const std::string& before, const auto& find_loss) {
    std::string word = fmt::format("{}={}", key, value);
    std::erase(word, ' ');
    if (std::ranges::count(confirmed, word)) return false;
    std::string loss;
    try {
      loss = find_loss();
    } catch (const DatabaseError&) {
      loss = "an amount that cannot be told, since the file is damaged,";
    }
    if (loss.empty()) return false;
    review.held_back.push_back(
        fmt::format("{}: {} would delete {} from {}, so it stays at {}. If you mean it, also set "
                    "'confirm-deletion: {}'.",
                    key, value, loss, path, before, word));
    return true;
  };

  for (const AgeSetting& setting : kAgeSettings) {
    Milliseconds& age = review.in_force.*setting.member;
    // Lowering a finer age can uncover a coarser one that was never in force.
    const Milliseconds kept = age_in_force(setting, stored->retention);
    if (age_in_force(setting, review.in_force) < kept &&
        hold_back(setting.key, format_duration(age), format_duration(kept),
                  [&] { return loss_by_age(*database, setting, review.in_force); })) {
      age = kept;
    }
  }
  const uint64_t cap = wanted.max_bytes;
  const uint64_t before = stored->retention.max_bytes;
  if (cap_without_log(cap) < cap_without_log(before) &&
      hold_back("max-size", size_text(cap), before ? size_text(before) : "no cap",
                [&] { return loss_by_size(*database, cap); })) {
    review.in_force.max_bytes = before;
  }
  return review;
}

}  // namespace perfmgr::storage
