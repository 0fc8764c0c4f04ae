#include "storage/reader.h"

#include <algorithm>
#include <cassert>

#include "storage/lock.h"
#include "storage/samples/checkpoints.h"
#include "storage/samples/summarizer.h"
#include "storage/schema.h"
#include "storage/series/format_1_details.h"
#include "storage/series/property_table.h"
#include "storage/series/slow_reader.h"
#include "storage/tables/checksums.h"
#include "storage/tables/event_table.h"
#include "storage/tables/fabric_sum_table.h"
#include "storage/tables/horizon.h"
#include "storage/tables/names_table.h"
#include "storage/tables/rate_table.h"
#include "storage/tables/registry.h"
#include "storage/tables/sweep_table.h"
#include "storage/tables/topology_table.h"

namespace perfmgr::storage {
namespace {

std::optional<Period> extent_of_events(Database& database) {
  Statement row =
      database.query("SELECT (SELECT min(time) FROM events), (SELECT max(time) + 1 FROM events)");
  if (!row.step() || row.is_null(0)) return {};
  return Period{row.time(0), row.time(1)};
}

// Readers add what is not sealed yet to the rollups, so a tier reaches as far as the samples do.
std::optional<Period> reach(Database& database, const Granularity& granularity) {
  std::optional<Period> whole = extent(database, granularity);
  for (const Segment& segment : unsealed_segments(database)) {
    const Period part{round_down(segment.times.since, granularity.width),
                      round_up(segment.times.until, granularity.width)};
    whole = whole ? Period{std::min(whole->since, part.since), std::max(whole->until, part.until)}
                  : part;
  }
  return whole;
}

// A bucket starts before its first sample, so a tier counts only once the finer one has lost some.
std::optional<Time> earliest(Database& database) {
  // Imported samples are long, and the first of them starts at the first snapshot.
  if (const auto first = database.integer("SELECT min(time) FROM imports")) {
    return Time(Milliseconds(*first));
  }
  std::optional<Period> whole = extent_of_samples(database);
  if (stored_horizon(database, Level::Samples) != Time()) {
    // An excerpt has only the buckets that lie within it, which may be none.
    if (const auto excerpt = read_excerpt(database)) return excerpt->since;
    const bool has_all_minutes = stored_horizon(database, Level::Minutes) == Time();
    whole = reach(database, has_all_minutes ? kFiveMinutes : kHourly);
  }
  if (!whole) return {};
  return clip_to_excerpt(database, *whole).since;
}

// It finds an index that disagrees with its table, and pages that are lost or used twice.
void check_structure(Database& database, ReadObserver& observer) {
  try {
    Statement first = database.query("PRAGMA main.integrity_check(1)");
    if (first.step() && first.text(0) == "ok") return;
    observer.damage.insert(fmt::format("SQLite finds the file unsound: {}", first.text(0)));
  } catch (const DatabaseError& error) {
    if (!error.corrupt()) throw;
    observer.damage.insert("SQLite finds the file unsound.");
  }
}

}  // namespace

Reader::Reader(const std::string& path) : database_(open_database(path, Access::Read)) {}

Status Reader::status() {
  const Transaction reading(database_, Access::Read);
  const Settings settings = read_settings(database_).value_or(Settings());
  const auto clipped = [&](std::optional<Period> period) -> std::optional<Period> {
    return period ? std::optional(clip_to_excerpt(database_, *period)) : std::nullopt;
  };
  return {.format = require_history(database_),
          .run = settings.run,
          .retention = settings.retention,
          .recording = find_daemon(database_.path()).has_value(),
          .last_sweep = last_sweep(),
          .sweep_count = uint64_t(database_.integer("SELECT max(id) FROM sweeps").value_or(0)),
          .samples = clipped(extent_of_samples(database_)),
          .minutes = reach(database_, kFiveMinutes),
          .hours = reach(database_, kHourly),
          .events = extent_of_events(database_),
          .earliest = earliest(database_),
          .excerpt = read_excerpt(database_),
          .disk = disk_use(database_.path()),
          .silent = read_silent_nodes(database_),
          .damaged_chunks = uint64_t(read_state(database_, state::kDamagedChunks))};
}

Milliseconds Reader::resolution(Time at) {
  const auto last = last_sweep();
  const ReadPlan plan(database_, {at, std::max(at, last ? last->started : at) + Milliseconds(1)});
  return plan.resolution(std::max(at, plan.period().since));
}

std::optional<SweepStats> Reader::last_sweep() { return read_last_sweep(database_); }
std::vector<SweepStats> Reader::sweeps(Period period) { return read_sweeps(database_, period); }
std::vector<Recording> Reader::recordings(Period period) {
  return read_recordings(database_, period);
}
Names Reader::names() { return read_names(database_); }
Names Reader::names(std::span<const Guid> nodes) { return read_names(database_, nodes); }
std::vector<NodeListing> Reader::nodes(Period period, const NodeFilter& filter) {
  return read_nodes(database_, period, filter);
}
Topology Reader::topology(Time at) { return read_topology(database_, at); }

Topology Reader::topology(Time at, std::span<const Guid> nodes) {
  return read_topology(database_, at, nodes);
}

std::vector<RateChange> Reader::rate_changes(Period period) {
  std::vector<RateChange> changes;
  rate_changes(period, {}, [&](const RateChange& change) { changes.push_back(change); });
  return changes;
}

void Reader::rate_changes(Period period, std::span<const Guid> nodes, const RateVisitor& visit) {
  read_rate_changes(database_, period, nodes, visit);
}

std::vector<Event> Reader::events(Period period, const EventFilter& filter) {
  return read_events(database_, period, filter);
}

std::vector<Event> Reader::first_events(Period period, Milliseconds step, const EventTest& counts) {
  return read_first_events(database_, period, step, counts);
}

Ledger Reader::ledger() {
  const Transaction reading(database_, Access::Read);
  return recover_ledger(database_, PortDirectory(database_), observer_).ledger;
}

Ledger Reader::ledger(std::span<const PortKey> ports) {
  return recover_ledger(database_, choose_ports(database_, ports), ports, observer_).ledger;
}

void Reader::samples(const SampleQuery& query, const SampleVisitor& visit) {
  const Period period = clip_to_excerpt(database_, query.period);
  const PortChoice choice = choose_ports(database_, query.ports);
  BlockReader blocks(database_, observer_);
  for (const Segment& segment : segments_in(database_, period)) {
    for (const BlockChoice& block : choice) {
      blocks.load(segment, block.block, period);
      blocks.read(block.slots, query.counters, [&](size_t slot, const Series& series) {
        for (const Target& target : block.targets_of(slot)) {
          series.for_each_sample(query.ports[target.cell], period, query.counters,
                                 [&](const Sample& sample) { visit(target.cell, sample); });
        }
      });
    }
  }
}

void Reader::details(const SampleQuery& query, const DetailVisitor& visit,
                     std::span<const Counter> counters) {
  SlowQuery slow{query.ports, query.period, {counters.begin(), counters.end()}};
  if (counters.empty()) slow.series = all_slow_series();
  slow_samples(slow, [&](size_t position, size_t, const SlowSample& each) {
    if (each.series.is_gauge() || each.quiet()) return;
    visit(position, {query.ports[position], each.time, each.duration, each.series.counter(),
                     each.cleared, each.saturated, each.value});
  });
}

void Reader::slow_samples(const SlowQuery& query, const SlowSampleVisitor& visit) {
  SlowReader(database_, observer_, choose_ports(database_, query.ports), query.series)
      .samples(query.period, visit);
}

Coverage Reader::slow_parts(const SlowQuery& query, Milliseconds step,
                            const SlowPartVisitor& visit) {
  assert(step.count() > 0);
  return SlowReader(database_, observer_, choose_ports(database_, query.ports), query.series)
      .parts(query.period, step, visit);
}

Time Reader::slow_samples_since() {
  return std::max(read_slow_horizon(database_, Period::everything()), details_lost_until());
}

Time Reader::details_lost_until() { return read_details_lost_until(database_); }

std::vector<PropertySpan> Reader::properties(Property property, const PropertyFilter& filter) {
  return read_properties(database_, property, filter);
}

Coverage Reader::summaries(const SampleQuery& query, Milliseconds step,
                           const BucketVisitor& visit) {
  assert(step.count() > 0);
  return Summarizer(database_, observer_, Summarizer::Sources::of_ports(database_, query.ports),
                    query.counters)
      .run(query.period, std::min(step, Period::everything().length()), visit);
}

Totals Reader::totals(const SampleQuery& query) {
  Summarizer summarizer(database_, observer_, Summarizer::Sources::of_ports(database_, query.ports),
                        query.counters);
  const Coverage coverage =
      summarizer.run(query.period, Period::everything().length(), [](Period, auto) {});
  return {summarizer.take_summaries(), coverage};
}

FabricCoverage Reader::fabric_sums(Period period, Milliseconds step, const FabricVisitor& visit) {
  assert(step.count() > 0);
  return read_fabric_sums(database_, period, std::min(step, Period::everything().length()),
                          Edges::Exact, observer_, visit);
}

Time Reader::fabric_sums_since() { return storage::fabric_sums_since(database_); }

void Reader::switch_wait(Period period, Milliseconds step,
                         const std::function<void(Period, double)>& visit) {
  const Time since = std::clamp(round_up(fabric_sums_since(), step), period.since, period.until);
  // What was recorded in format 1 has rollups of its own.
  auto old = Summarizer::Sources::of_choice(choose_numbers({{port_at(kFabricBlock, 0), 0}}), 1);
  Summarizer(database_, observer_, std::move(old), {Counter::XmitWait})
      .run({period.since, since}, step, [&](Period bucket, std::span<const Summary> sums) {
        visit(bucket, sums[0].mean_rate(Counter::XmitWait).value_or(0));
      });
  read_fabric_sums(database_, {since, period.until}, step, Edges::WholeSweeps, observer_,
                   [&](Period bucket, const FabricSums& sums) {
                     const auto amounts = sums[size_t(NodeType::Switch)].within_sweeps();
                     if (amounts.port_seconds == 0) return;
                     visit(bucket, amounts.counts[index(Counter::XmitWait)] / amounts.port_seconds);
                   });
}

std::vector<std::string> Reader::verify() {
  BlobReader blob;
  for (const TableInfo& info : all_tables()) {
    if (!info.blobs) continue;
    BlobTable table(database_, info.name, observer_);
    table.for_each_id(0, INT64_MAX, [&](int64_t id) {
      table.read(id, [&](ByteView bytes) { blob.open(bytes); });
    });
  }
  check_structure(database_, observer_);
  if (require_history(database_) < kFirstFormatWithChecksums) {
    return {
        "This file is in format 1, which has no checksums for names, topologies, events, "
        "incidents and the other plain tables. A changed value in those cannot be found."};
  }
  check_checksums(database_, Checked::AllTables, observer_);
  return {};
}

}  // namespace perfmgr::storage
