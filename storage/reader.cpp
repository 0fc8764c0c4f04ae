#include "storage/reader.h"

#include <algorithm>
#include <cassert>

#include "storage/checkpoints.h"
#include "storage/event_table.h"
#include "storage/lock.h"
#include "storage/names_table.h"
#include "storage/schema.h"
#include "storage/summarizer.h"
#include "storage/sweep_table.h"
#include "storage/topology_table.h"

namespace perfmgr::storage {
namespace {

constexpr int64_t kRowsPerTransaction = 10'000;

std::optional<Period> extent_of_events(Database& database) {
  Statement row =
      database.query("SELECT (SELECT min(time) FROM events), (SELECT max(time) + 1 FROM events)");
  if (!row.step() || row.is_null(0)) return {};
  return Period{row.time(0), row.time(1)};
}

// Those of a few moments, so that `rest` can move on to a later one.
std::vector<std::pair<PortId, DetailSample>> read_some_details(Database& database, Period& rest,
                                                               PortId lowest, PortId highest) {
  Statement rows = database.query(
      "SELECT * FROM details WHERE time >= ? AND time < ? AND port_id BETWEEN ? AND ?", rest.since,
      rest.until, lowest, highest);
  std::vector<std::pair<PortId, DetailSample>> details;
  while (rows.step()) {
    if (std::ssize(details) >= kRowsPerTransaction && rows.time(0) != details.back().second.time) {
      rest.since = rows.time(0);
      return details;
    }
    details.emplace_back(rows.integer(1), DetailSample{{},
                                                       rows.time(0),
                                                       Milliseconds(rows.integer(3)),
                                                       static_cast<Counter>(rows.integer(2)),
                                                       rows.integer(5) != 0,
                                                       rows.integer(6) != 0,
                                                       uint64_t(rows.integer(4))});
  }
  rest.since = rest.until;
  return details;
}

}  // namespace

Reader::Reader(const std::string& path) : database_(open_database(path, Access::Read)) {}

Status Reader::status() {
  const Transaction reading(database_, Access::Read);
  const Settings settings = read_settings(database_).value_or(Settings());
  const auto clipped = [&](std::optional<Period> period) -> std::optional<Period> {
    return period ? std::optional(clip_to_excerpt(database_, *period)) : std::nullopt;
  };
  return {.format = current_format(),
          .run = settings.run,
          .retention = settings.retention,
          .recording = find_daemon(database_.path()).has_value(),
          .last_sweep = last_sweep(),
          .sweep_count = uint64_t(database_.integer("SELECT max(id) FROM sweeps").value_or(0)),
          .samples = clipped(extent_of_samples(database_)),
          .minutes = extent(database_, kMinutesTier),
          .hours = extent(database_, kHoursTier),
          .events = extent_of_events(database_),
          .excerpt = read_excerpt(database_),
          .disk = disk_use(database_.path()),
          .silent = read_silent_nodes(database_),
          .damaged_chunks = uint64_t(read_state(database_, state::kDamagedChunks))};
}

std::optional<SweepStats> Reader::last_sweep() { return read_last_sweep(database_); }
std::vector<SweepStats> Reader::sweeps(Period period) { return read_sweeps(database_, period); }
std::vector<Recording> Reader::recordings(Period period) {
  return read_recordings(database_, period);
}
Names Reader::names() { return read_names(database_); }
Names Reader::names(std::span<const Guid> nodes) { return read_names(database_, nodes); }
std::vector<NodeListing> Reader::nodes(Period period) { return read_nodes(database_, period); }
Topology Reader::topology(Time at) { return read_topology(database_, at); }

Topology Reader::topology(Time at, std::span<const Guid> nodes) {
  return read_topology(database_, at, nodes);
}

std::vector<RateChange> Reader::rate_changes(Period period) {
  return read_rate_changes(database_, period);
}

std::vector<Event> Reader::events(Period period, const EventFilter& filter) {
  return read_events(database_, period, filter);
}

Ledger Reader::ledger() {
  const Transaction reading(database_, Access::Read);
  return recover_ledger(database_, PortDirectory(database_), watch_).ledger;
}

Ledger Reader::ledger(std::span<const PortKey> ports) {
  return recover_ledger(database_, choose_ports(database_, ports), ports, watch_).ledger;
}

void Reader::samples(const SampleQuery& query, const SampleVisitor& visit) {
  const Period period = clip_to_excerpt(database_, query.period);
  const PortChoice choice = choose_ports(database_, query.ports);
  BlockReader blocks(database_, watch_);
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

void Reader::details(const SampleQuery& query, const DetailVisitor& visit) {
  const PortChoice choice = choose_ports(database_, query.ports);
  if (choice.empty()) return;
  const PortId lowest = port_at(choice.front().block, choice.front().targets.front().slot);
  const PortId highest = port_at(choice.back().block, choice.back().targets.back().slot);
  for (Period rest = query.period; rest.since < rest.until; watch_.interrupt()) {
    for (auto& [port, detail] : read_some_details(database_, rest, lowest, highest)) {
      const auto block = std::ranges::lower_bound(choice, block_of(port), {}, &BlockChoice::block);
      if (block->block != block_of(port)) continue;
      for (const Target& target : block->targets_of(slot_of(port))) {
        detail.port = query.ports[target.cell];
        visit(target.cell, detail);
      }
    }
  }
}

Coverage Reader::summaries(const SampleQuery& query, Milliseconds step,
                           const BucketVisitor& visit) {
  assert(step.count() > 0);
  return Summarizer(database_, watch_, Summarizer::Sources::of_ports(database_, query.ports),
                    query.counters)
      .run(query.period, std::min(step, Period::everything().length()), visit);
}

Totals Reader::totals(const SampleQuery& query) {
  Summarizer summarizer(database_, watch_, Summarizer::Sources::of_ports(database_, query.ports),
                        query.counters);
  const Coverage coverage =
      summarizer.run(query.period, Period::everything().length(), [](Period, auto) {});
  return {summarizer.take_summaries(), coverage};
}

Coverage Reader::fabric_summaries(Period period, CounterSet counters, Milliseconds step,
                                  const BucketVisitor& visit) {
  assert(step.count() > 0);
  return Summarizer(database_, watch_, Summarizer::Sources::of_fabric(database_), counters)
      .run(period, std::min(step, Period::everything().length()), visit);
}

void Reader::verify() {
  BlobReader blob;
  for (const char* name : {"sheets", "chunks", "rollups", "checkpoints", "read_times"}) {
    BlobTable table(database_, name, watch_);
    const std::string next = fmt::format("SELECT min(id) FROM {} WHERE id > ?", name);
    for (auto id = database_.integer(next, -1); id; id = database_.integer(next, *id)) {
      table.read(*id, [&](ByteView bytes) { blob.open(bytes); });
    }
  }
}

}  // namespace perfmgr::storage
