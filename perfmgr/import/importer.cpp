#include "perfmgr/import/importer.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "perfmgr/import/files.h"
#include "perfmgr/import/record.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/lock.h"
#include "storage/schema.h"
#include "storage/tables/import_table.h"
#include "storage/tables/state_table.h"
#include "storage/tables/sweep_table.h"

namespace perfmgr::imports {
namespace {

using reports::count_of;
using storage::Database;

// Removes a database that was made for the occasion, unless it is kept.
class Draft {
 public:
  explicit Draft(std::string path) : path_(std::move(path)) {}
  Draft(const Draft&) = delete;
  ~Draft() {
    if (path_.empty()) return;
    for (const char* suffix : {"", "-wal", "-shm", "-lock"}) unlink((path_ + suffix).c_str());
  }
  void keep() { path_.clear(); }

 private:
  std::string path_;
};

Snapshot load(Database& database, Time time) {
  try {
    return decode(storage::read_import(database, time).data);
  } catch (const Error& error) {
    throw Error("The snapshot of {} in {} is damaged: {}. Import the files into a new database.",
                format_local(time), database.path(), error.what());
  }
}

std::string contents_of(const Snapshot& snapshot) {
  size_t switches = 0, ports = 0;
  for (const Node& node : snapshot.topology.nodes()) {
    switches += node.is_switch();
    ports += std::ranges::count_if(node.ports, &Port::up);
  }
  std::vector<std::string> parts;
  if (!snapshot.topology.nodes().empty()) {
    parts = {count_of(switches, "switch"), count_of(ports, "port"),
             snapshot.readings.empty()
                 ? "no counters"
                 : "counters of " + count_of(snapshot.readings.size(), "port")};
  } else if (!snapshot.levels.empty()) {
    parts.push_back(count_of(snapshot.levels.size(), "module"));
  }
  if (!snapshot.routes.empty())
    parts.push_back(count_of(snapshot.routes.size(), "forwarding table"));
  return parts.empty() ? "nothing" : fmt::to_string(fmt::join(parts, ", "));
}

bool same_counts(const Snapshot& a, const Snapshot& b) {
  return std::ranges::equal(a.readings, b.readings, {}, &Reading::values, &Reading::values);
}

bool shares_a_node(const Snapshot& more, const Topology& topology) {
  std::unordered_map<Guid, Guid> nodes = nodes_by_address(topology);
  const auto known = [&](Guid guid) { return nodes.contains(guid); };
  return std::ranges::any_of(more.topology.nodes(), known, &Node::guid) ||
         std::ranges::any_of(more.levels, [&](auto& entry) { return known(entry.first.node); }) ||
         std::ranges::any_of(more.routes, [&](auto& entry) { return known(entry.first); });
}

// Puts snapshots into the table of imports, within the caller's transaction.
class Collector {
 public:
  Collector(Database& database, std::optional<Time> at, Outcome& outcome)
      : database_(database), at_(at), outcome_(outcome) {}

  void add(Found found) {
    const std::string contents = contents_of(found.snapshot), path = printable(found.path);
    for (const std::string& note : found.notes) outcome_.notes.push_back(path + ": " + note);
    const bool whole = !found.snapshot.topology.nodes().empty();
    const auto [time, changed] = whole ? add_whole(found) : add_part(found);
    outcome_.lines.push_back(fmt::format("{}  {}: {}", format_local(time), path,
                                         changed ? contents : "imported before"));
  }

 private:
  std::optional<Time> nearest(Time time) {
    const std::vector<Time> times = storage::read_import_times(database_);
    if (times.empty()) return {};
    return std::ranges::min(times, {}, [&](Time each) { return std::chrono::abs(each - time); });
  }

  Snapshot load_same_fabric(Time time, const Found& found) {
    Snapshot stored = load(database_, time);
    if (shares_a_node(found.snapshot, stored.topology)) return stored;
    throw Error("{} has no node in common with {}. Give each fabric a --db of its own.", found.path,
                storage::read_import(database_, time).source);
  }

  std::pair<Time, bool> add_whole(Found& found) {
    if (at_ && latest_) throw UsageError("--at gives the time of one snapshot, and here are more.");
    const Time time = at_.value_or(found.time.value_or(found.modified));
    latest_ = std::max(time, latest_.value_or(time));
    if (!at_ && !found.time) {
      // A copy of a file has another time of change.
      if (const auto same = storage::find_import(database_, encode(found.snapshot))) {
        return {*(latest_ = same), false};
      }
      outcome_.notes.push_back(fmt::format(
          "{} does not say when it was made, so the time of its last change is used. --at gives "
          "another.",
          printable(found.path)));
    }
    if (const auto near = nearest(time)) {
      Snapshot stored = load_same_fabric(*near, found);
      if (near == time) return {time, join(time, std::move(stored), found)};
    }
    storage::write_import(database_, {time, found.path, encode(found.snapshot)});
    return {time, true};
  }

  std::pair<Time, bool> add_part(Found& found) {
    const auto time =
        nearest(at_.value_or(found.time.value_or(latest_.value_or(Period::everything().until))));
    if (!time) {
      throw Error("{} has no topology. Import it with ibnetdiscover's output or ibdiagnet2.db_csv.",
                  found.path);
    }
    return {*time, join(*time, load_same_fabric(*time, found), found)};
  }

  // Files of one moment may come one at a time. Returns whether this adds anything.
  bool join(Time time, Snapshot stored, Found& found) {
    storage::ImportedSnapshot row = storage::read_import(database_, time);
    Snapshot& more = found.snapshot;
    const bool alike =
        !more.topology.nodes().empty() && more.readings.empty() == stored.readings.empty();
    if (alike && (more.topology != stored.topology || !same_counts(more, stored))) {
      throw Error("{} and {} differ, but both are of {}. Import one alone, with its time in --at.",
                  found.path, row.source, format_local(time));
    }
    if (stored.readings.empty() && !more.readings.empty()) std::swap(stored, more);
    stored.add(std::move(more));
    std::vector<uint8_t> data = encode(stored);
    if (data == row.data) return false;
    row.data = std::move(data);
    storage::write_import(database_, row);
    return true;
  }

  Database& database_;
  std::optional<Time> at_;
  Outcome& outcome_;
  std::optional<Time> latest_;  // of the whole snapshots given so far
};

void refuse_live_history(Database& database) {
  const auto settings = storage::read_settings(database);
  if (!settings || settings->run.imported || !storage::read_last_sweep(database)) return;
  throw Error(
      "{} was recorded by perfmgrd, and imported data never mixes with that. Name a new "
      "file with --db.",
      database.path());
}

void record_all(const recorder::Settings& settings, Database& imports,
                std::span<const Time> times) {
  for (const Time time : times) record(settings, time, load(imports, time));
}

}  // namespace

Outcome import_files(recorder::Settings settings, std::span<const std::string> paths,
                     std::optional<Time> at) {
  const std::string path = settings.database;
  Draft created(access(path.c_str(), F_OK) == 0 ? "" : path);
  storage::create_or_recognise(path);
  Database database(path, storage::Access::Write);
  if (*database.integer("SELECT count(*) FROM sqlite_master") > 0) refuse_live_history(database);
  std::optional<storage::DaemonLock> lock(path);
  storage::migrate(database);

  Outcome outcome;
  storage::Transaction collecting(database, storage::Access::Write);
  Collector collector(database, at, outcome);
  for_each_snapshot(paths, [&](Found found) { collector.add(std::move(found)); });
  collecting.commit();
  created.keep();

  // If this is interrupted, the next import goes on from here.
  const std::vector<Time> times = storage::read_import_times(database);
  if (const auto done = storage::count_recorded_imports(database)) {
    lock.reset();  // for the recorder to take
    record_all(settings, database, std::span(times).subspan(*done));
    return outcome;
  }
  settings.database = fmt::format("{}.partial-{}", path, getpid());
  const Draft draft(settings.database);
  record_all(settings, database, times);
  Database rebuilt = storage::open_database(settings.database, storage::Access::Write);
  storage::replace_history(database, rebuilt);
  outcome.notes.push_back(fmt::format(
      "The history was made afresh from its {}. Incidents that were accepted are open again.",
      count_of(times.size(), "snapshot")));
  return outcome;
}

}  // namespace perfmgr::imports
