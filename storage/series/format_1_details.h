#pragma once

#include "storage/database.h"
#include "storage/series/slow_codec.h"

// Format 1 had a plain row for each growth of a detail counter. A large fabric has a hundred
// million of them, so a migration only renames their table to `old_details`. The writer then moves
// them into the log a slice at a time, and until then readers take them from where they are.
namespace perfmgr::storage {

inline constexpr std::string_view kOldDetailsColumns =
    "(time INTEGER, port_id INTEGER, counter INTEGER, duration INTEGER, delta INTEGER, "
    "cleared INTEGER, saturated INTEGER, bucket INTEGER, "
    "PRIMARY KEY (bucket, counter, port_id, time)) WITHOUT ROWID";

// The steps of the migration. See TableInfo::fill.
void set_details_aside(Database& database);
void convert_detail_readings(Database& database);
void note_lost_details(Database& database);

// The time before which format 1 had purged details, though it kept other errors; else the epoch.
Time read_details_lost_until(Database& database);

// The start of the first five minutes that have rows, from those that hold `from`.
std::optional<Time> next_old_details(Database& database, Time from);
// Adds those of an hour, for the ports from `first` up to `end`.
void read_old_details(Database& database, Time hour, const SeriesSet& series, PortId first,
                      PortId end, std::vector<SlowRow>& rows);
// Deletes and returns some of the oldest.
std::vector<SlowRow> take_old_details(Database& database);

}  // namespace perfmgr::storage
