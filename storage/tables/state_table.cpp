#include "storage/tables/state_table.h"

#include <algorithm>

namespace perfmgr::storage {
namespace {

template <typename Visit>
void for_each_setting(Settings& settings, Visit visit) {
  visit("health_mode", settings.run.mode);
  visit("interval", settings.run.interval);
  visit("simulated", settings.run.simulated);
  visit("imported", settings.run.imported);
  visit("one_shot", settings.run.one_shot);
  visit("shard_number", settings.run.shard.number);
  visit("shard_count", settings.run.shard.count);
  visit("keep_samples", settings.retention.samples);
  visit("keep_minutes", settings.retention.minutes);
  visit("keep_hours", settings.retention.hours);
  visit("keep_events", settings.retention.events);
  visit("max_bytes", settings.retention.max_bytes);
  visit("min_free_bytes", settings.retention.min_free_bytes);
}

constexpr std::string_view kWrite = "REPLACE INTO state VALUES (?, ?)";

}  // namespace

int64_t read_state(Database& database, std::string_view name) {
  return database.integer("SELECT value FROM state WHERE name = ?", name).value_or(0);
}

void write_state(Database& database, std::string_view name, int64_t value) {
  database.run(kWrite, name, value);
}

std::optional<Settings> read_settings(Database& database) {
  if (read_state(database, "shard_count") == 0) return {};
  Settings settings;
  for_each_setting(settings, [&]<typename T>(std::string_view name, T& value) {
    value = static_cast<T>(read_state(database, name));
  });
  return settings;
}

void write_settings(Database& database, const Settings& settings) {
  Settings copy = settings;
  for_each_setting(copy,
                   [&](std::string_view name, auto value) { database.run(kWrite, name, value); });
}

std::optional<Period> read_excerpt(Database& database) {
  const Time until{Milliseconds(read_state(database, "excerpt_until"))};
  if (until == Time()) return {};
  return Period{Time(Milliseconds(read_state(database, "excerpt_since"))), until};
}

void write_excerpt(Database& database, Period period) {
  database.run(kWrite, "excerpt_since", period.since);
  database.run(kWrite, "excerpt_until", period.until);
}

Period clip_to_excerpt(Database& database, Period period) {
  const Period limits = read_excerpt(database).value_or(Period::everything());
  const Time since = std::clamp(period.since, limits.since, limits.until);
  return {since, std::clamp(period.until, since, limits.until)};
}

}  // namespace perfmgr::storage
