#pragma once

#include "storage/status.h"
#include "storage/tables/state_table.h"

// The tables `sweeps`, `recordings` and `silent_nodes`.
namespace perfmgr::storage {

// `first_of_run` tells a pause between two runs from cron from a jump of the clock within one.
void write_sweep(Database& database, const SweepStats& stats, const Settings& settings,
                 bool first_of_run, Milliseconds clock_step);
std::vector<SweepStats> read_sweeps(Database& database, Period period);
std::optional<SweepStats> read_last_sweep(Database& database);

std::vector<Recording> read_recordings(Database& database, Period period);

// The time since which `age` has been recorded, not counting pauses and jumps of the clock; the
// epoch if there is not that much.
Time recorded_time_ago(Database& database, Milliseconds age);

std::vector<Guid> read_silent_nodes(Database& database);
void write_silent_nodes(Database& database, std::span<const Guid> nodes);

}  // namespace perfmgr::storage
