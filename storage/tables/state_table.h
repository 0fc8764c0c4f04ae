#pragma once

#include "storage/database.h"
#include "storage/retention.h"

// The table `state`: single numbers, by name.
namespace perfmgr::storage {

namespace state {
inline constexpr std::string_view kPortCount = "port_count";
inline constexpr std::string_view kLastFrame = "last_frame";
inline constexpr std::string_view kSealedFrame = "sealed_frame";
inline constexpr std::string_view kLongestSegment = "longest_segment";
inline constexpr std::string_view kDamagedChunks = "damaged_chunks";
}  // namespace state

// 0 if it was never written.
int64_t read_state(Database& database, std::string_view name);
void write_state(Database& database, std::string_view name, int64_t value);

struct Settings {
  RunInfo run;
  Retention retention;

  bool operator==(const Settings&) const = default;
};

// None until a daemon has started on the file.
std::optional<Settings> read_settings(Database& database);
void write_settings(Database& database, const Settings& settings);

// The period that a partial backup is limited to.
std::optional<Period> read_excerpt(Database& database);
void write_excerpt(Database& database, Period period);
// What lies within the excerpt, if the file is one.
Period clip_to_excerpt(Database& database, Period period);

}  // namespace perfmgr::storage
