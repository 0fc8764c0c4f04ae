#include "storage/samples/segments.h"

#include <algorithm>

#include "storage/codec/series.h"
#include "storage/granularity.h"

namespace perfmgr::storage {
namespace {

using namespace std::chrono_literals;

// Each chunk spends some bytes a port on getting started.
constexpr int64_t kFewestFrames = 40;
// In health mode frames can be rare, and only what is sealed can expire.
constexpr Milliseconds kLongestOpen = 6h;

std::vector<Segment> segments_of(Statement rows) {
  std::vector<Segment> segments;
  while (rows.step()) {
    segments.push_back({rows.integer(0),
                        rows.integer(1),
                        {rows.time(2), rows.time(3) + 1ms},
                        Milliseconds(rows.integer(4)),
                        rows.integer(5) != 0,
                        BlockId(rows.integer(6))});
  }
  return segments;
}

std::optional<Segment> first_of(Statement rows) {
  const auto segments = segments_of(std::move(rows));
  return segments.empty() ? std::nullopt : std::optional(segments.front());
}

// Segments that end where buckets do leave a query with a ragged edge one of them to decode.
bool ends_on_bucket(const Segment& segment, Time now, Milliseconds interval) {
  Milliseconds width = kGranularities.front().width;
  for (const Granularity& granularity : kGranularities) {
    if (granularity.width <= interval * kMaxRows) width = granularity.width;
  }
  return round_down(now, width) > std::min(now - interval, segment.times.until - 1ms);
}

}  // namespace

void write_segment(Database& database, const Segment& segment) {
  database.run("REPLACE INTO segments VALUES (?, ?, ?, ?, ?, ?, ?)", segment.first_frame,
               segment.frames, segment.times.since, segment.times.until - 1ms,
               segment.finest_rollup, segment.closed, segment.sealed_blocks);
}

std::vector<Segment> segments_in(Database& database, Period period) {
  if (period.since >= period.until) return {};
  const Milliseconds longest{read_state(database, state::kLongestSegment)};
  return segments_of(database.query(
      "SELECT * FROM segments INDEXED BY segments_by_time "
      "WHERE last_time >= ? AND last_time < ? AND first_time < ? ORDER BY first_frame",
      period.since, period.until + longest, period.until));
}

std::vector<Segment> unsealed_segments(Database& database) {
  return segments_of(database.query("SELECT * FROM segments WHERE first_frame > ? ORDER BY 1",
                                    read_state(database, state::kSealedFrame)));
}

std::optional<Segment> open_segment(Database& database) {
  const auto last = first_of(database.query("SELECT * FROM segments ORDER BY 1 DESC LIMIT 1"));
  return last && !last->closed ? last : std::nullopt;
}

std::optional<Segment> oldest_segment(Database& database) {
  return first_of(database.query("SELECT * FROM segments ORDER BY last_time LIMIT 1"));
}

std::optional<Time> next_sample_time(Database& database, Time from) {
  Statement row = database.query(
      "SELECT min(first_time) FROM segments WHERE last_time BETWEEN ?1 AND "
      "?2 + (SELECT min(last_time) FROM segments WHERE last_time >= ?1)",
      from, read_state(database, state::kLongestSegment));
  if (!row.step() || row.is_null(0)) return {};
  return std::max(from, row.time(0));
}

std::optional<Period> extent_of_samples(Database& database) {
  const auto first = next_sample_time(database, Time());
  if (!first) return {};
  const auto last = database.integer("SELECT max(last_time) FROM segments");
  return Period{*first, Time(Milliseconds(*last + 1))};
}

void close_segment_if_due(Database& database, Time now, const Settings& settings) {
  auto segment = open_segment(database);
  if (!segment) return;
  const Milliseconds interval = settings.run.interval;
  const Milliseconds longest = std::min(kLongestOpen, settings.retention.samples / 2);
  segment->closed = segment->frames == kMaxRows ||
                    (segment->frames >= kFewestFrames && ends_on_bucket(*segment, now, interval)) ||
                    std::chrono::abs(now - segment->times.since) > longest ||
                    segment->finest_rollup != finest_rollup(interval);
  if (segment->closed) write_segment(database, *segment);
}

int64_t add_frame(Database& database, Period times, const RunInfo& run) {
  const int64_t frame = read_state(database, state::kLastFrame) + 1;
  write_state(database, state::kLastFrame, frame);
  database.run("INSERT INTO frames VALUES (?, ?, ?)", frame, times.since, times.until - 1ms);
  Segment segment =
      open_segment(database).value_or(Segment{frame, 0, times, finest_rollup(run.interval)});
  ++segment.frames;
  segment.times = {std::min(segment.times.since, times.since),
                   std::max(segment.times.until, times.until)};
  write_segment(database, segment);
  if (segment.times.length().count() > read_state(database, state::kLongestSegment)) {
    write_state(database, state::kLongestSegment, segment.times.length().count());
  }
  return frame;
}

std::vector<int64_t> frames_in(Database& database, const Segment& segment, Period period) {
  Statement rows = database.query(
      "SELECT id FROM frames WHERE id BETWEEN ? AND ? AND last_time >= ? AND first_time < ?",
      segment.first_frame, segment.last_frame(), period.since, period.until);
  std::vector<int64_t> frames;
  while (rows.step()) frames.push_back(rows.integer(0));
  return frames;
}

}  // namespace perfmgr::storage
