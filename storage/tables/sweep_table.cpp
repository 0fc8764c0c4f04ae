#include "storage/tables/sweep_table.h"

#include <algorithm>

namespace perfmgr::storage {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kSweepsKeptInHealthMode = 100;

SweepStats sweep_in(const Statement& row) {
  const auto count = [&](int column) { return uint32_t(row.integer(column)); };
  return {row.time(1),    Milliseconds(row.integer(2)),
          count(3),       count(4),
          count(5),       count(6),
          count(7),       count(8),
          count(9),       count(10),
          count(11) != 0, count(12) != 0};
}

// The longest pause that counts as recorded time in full. It is also the most by which a jump of
// the clock can age the history.
Milliseconds longest_pause(const Settings& settings, bool first_of_run) {
  const Milliseconds usual = first_of_run && settings.run.one_shot ? 24h : 1min;
  return std::max(3 * settings.run.interval, std::min(usual, settings.retention.samples / 8));
}

void extend_recording(Database& database, Time now, const RunInfo& run, Milliseconds tolerance,
                      Milliseconds clock_step) {
  Milliseconds lead_in{};
  if (Statement last = database.query("SELECT * FROM recordings ORDER BY id DESC LIMIT 1");
      last.step()) {
    const Milliseconds pause = now - last.time(2) - clock_step;
    lead_in = std::clamp(pause, 0ms, tolerance);
    if (pause == lead_in && clock_step == 0ms && static_cast<Mode>(last.integer(4)) == run.mode &&
        last.integer(5) == run.interval.count()) {
      database.run("UPDATE recordings SET until = ? WHERE id = ?", now, last.integer(0));
      return;
    }
  }
  database.run("INSERT INTO recordings VALUES (NULL, ?1, ?1, ?2, ?3, ?4)", now, lead_in, run.mode,
               run.interval);
}

}  // namespace

void write_sweep(Database& database, const SweepStats& stats, const Settings& settings,
                 bool first_of_run, Milliseconds clock_step) {
  database.run("INSERT INTO sweeps VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               stats.started, stats.took, stats.ports_planned, stats.ports_read, stats.mads,
               stats.timeouts, stats.bad_replies, stats.silent_devices, stats.window,
               stats.sweeps_dropped, stats.late, stats.local_port_down, settings.run.mode);
  database.run("DELETE FROM sweeps WHERE id = ? AND health_mode",
               database.last_row_id() - kSweepsKeptInHealthMode);
  extend_recording(database, stats.started, settings.run, longest_pause(settings, first_of_run),
                   clock_step);
}

std::vector<SweepStats> read_sweeps(Database& database, Period period) {
  Statement rows =
      database.query("SELECT * FROM sweeps WHERE started >= ? AND started < ? ORDER BY started",
                     period.since, period.until);
  std::vector<SweepStats> sweeps;
  while (rows.step()) sweeps.push_back(sweep_in(rows));
  return sweeps;
}

std::optional<SweepStats> read_last_sweep(Database& database) {
  Statement row = database.query("SELECT * FROM sweeps ORDER BY id DESC LIMIT 1");
  return row.step() ? std::optional(sweep_in(row)) : std::nullopt;
}

std::vector<Recording> read_recordings(Database& database, Period period) {
  Statement rows = database.query("SELECT * FROM recordings WHERE until >= ? AND since < ?",
                                  period.since, period.until);
  std::vector<Recording> recordings;
  while (rows.step()) {
    recordings.push_back({{rows.time(1), rows.time(2) + 1ms},
                          static_cast<Mode>(rows.integer(4)),
                          Milliseconds(rows.integer(5))});
  }
  return recordings;
}

Time recorded_time_ago(Database& database, Milliseconds age) {
  Statement rows =
      database.query("SELECT until, until - since + lead_in FROM recordings ORDER BY id DESC");
  std::optional<Time> latest;
  for (Milliseconds left = age; rows.step(); left -= Milliseconds(rows.integer(1))) {
    if (!latest) latest = rows.time(0) - age;
    // What was recorded while the clock ran ahead must not condemn what came after.
    if (left.count() <= rows.integer(1)) return std::min(rows.time(0) - left, *latest);
  }
  return {};
}

std::vector<Guid> read_silent_nodes(Database& database) {
  std::vector<Guid> nodes;
  for (Statement rows = database.query("SELECT guid FROM silent_nodes"); rows.step();) {
    nodes.push_back(rows.guid(0));
  }
  return nodes;
}

void write_silent_nodes(Database& database, std::span<const Guid> nodes) {
  database.run("DELETE FROM silent_nodes");
  for (const Guid node : nodes) database.run("REPLACE INTO silent_nodes VALUES (?)", node);
}

}  // namespace perfmgr::storage
