#include "storage/samples/summarizer.h"

#include <algorithm>

#include "storage/tables/horizon.h"

namespace perfmgr::storage {
namespace {

// Buckets are filled in batches, each in one transaction. A batch is this small if it can be...
constexpr size_t kUsualCells = 8192;
constexpr size_t kMostBuckets = 1024;
// ...and grows up to this, so as not to decode a segment more than once.
constexpr size_t kMostBytes = 48 << 20;

}  // namespace

// Cells are in the order of the blocks, so that adding one up touches little memory.
Summarizer::Sources Summarizer::Sources::of_choice(PortChoice choice, size_t answers) {
  Sources sources{.ports = std::move(choice), .answers = answers};
  for (BlockChoice& block : sources.ports) {
    for (Target& target : block.targets) {
      sources.positions.push_back(std::exchange(target.cell, sources.positions.size()));
    }
  }
  return sources;
}

Summarizer::Sources Summarizer::Sources::of_ports(Database& database,
                                                  std::span<const PortKey> ports) {
  return of_choice(choose_ports(database, ports), ports.size());
}

Summarizer::Summarizer(Database& database, ReadObserver& observer, Sources sources,
                       CounterSet counters)
    : database_(database),
      observer_(observer),
      sources_(std::move(sources)),
      cells_(sources_.positions.size()),
      counters_(counters),
      grid_(counters, 0),
      summaries_(sources_.answers),
      decoder_(database, observer) {}

Coverage Summarizer::run(Period period, Milliseconds step, const BucketVisitor& visit) {
  const ReadPlan first_plan(database_, period);
  Period rest = first_plan.period();
  const size_t skipped = observer_.skipped;
  while (run_batch(rest, step, visit)) {
  }
  return {first_plan.period(), first_plan.resolution(first_plan.period().since),
          observer_.skipped - skipped};
}

bool Summarizer::run_batch(Period& rest, Milliseconds step, const BucketVisitor& visit) {
  if (rest.since >= rest.until || sources_.ports.empty()) return false;
  std::vector<Period> buckets;
  {
    // The daemon may have purged more since the last batch.
    const Transaction reading(database_, Access::Read);
    const ReadPlan plan(database_, rest);
    buckets =
        next_batch(plan, {std::max(rest.since, plan.period().since), plan.period().until}, step);
    if (buckets.empty()) return false;
    fill(buckets);
  }
  for (size_t i = 0; i < buckets.size(); ++i) {
    size_t cell = i * cells_;
    while (cell < (i + 1) * cells_ && grid_.empty(cell)) ++cell;
    if (cell == (i + 1) * cells_) continue;
    grid_.copy_to(i * cells_, sources_.positions, summaries_);
    visit(buckets[i], summaries_);
  }
  rest.since = buckets.back().until;
  return true;
}

std::optional<Time> Summarizer::skip_to_data(const ReadPlan& plan, Time from) {
  std::optional<Time> next = next_sample_time(database_, from);
  for (const Granularity* granularity : {&kFiveMinutes, &kHourly}) {
    const auto bucket = next_bucket(database_, *granularity, from);
    if (bucket && plan.resolution(*bucket) >= granularity->width && (!next || bucket < next))
      next = bucket;
  }
  return next;
}

std::vector<Period> Summarizer::next_batch(const ReadPlan& plan, Period rest, Milliseconds step) {
  const auto data = skip_to_data(plan, rest.since);
  if (!data || *data >= rest.until) return {};
  // The start of the bucket that has it.
  const Time grain = round_down(*data, std::max(plan.resolution(*data), Milliseconds(1)));
  Time start = std::max(rest.since, plan.snap(round_down(grain, step)));
  std::vector<Period> buckets;
  const auto add_bucket = [&] {
    const Time end = std::min(plan.snap(round_down(start, step) + step), rest.until);
    buckets.push_back({std::exchange(start, end), end});
  };
  const size_t usual = std::clamp<size_t>(kUsualCells / cells_, 1, kMostBuckets);
  while (start < rest.until && buckets.size() < usual) add_bucket();

  const size_t most = std::min(kMostBytes / grid_.bytes_per_cell() / cells_, 2 * kMostBuckets);
  for (const Segment& segment : segments_in(database_, {start - Milliseconds(1), start})) {
    if (segment.sealed() && step % segment.finest_rollup == Milliseconds()) continue;
    while (start < std::min(rest.until, segment.times.until) && buckets.size() < most) add_bucket();
  }
  return buckets;
}

// An edge beyond which nothing was ever recorded can move out to that of the widest bucket.
Period Summarizer::widen(Period bucket, Period recorded) {
  const Milliseconds widest = kGranularities.back().width;
  if (bucket.since <= recorded.since && stored_horizon(database_, Level::Samples) == Time()) {
    bucket.since = round_down(bucket.since, widest);
  }
  if (bucket.until >= recorded.until) bucket.until = round_up(bucket.until, widest);
  return bucket;
}

void Summarizer::fill(std::span<const Period> buckets) {
  grid_.reset(buckets.size() * cells_);
  const auto recorded = read_excerpt(database_) ? std::nullopt : extent_of_samples(database_);
  std::vector<Part> parts;
  for (size_t i = 0; i < buckets.size(); ++i) {
    if (recorded && buckets[i].since >= recorded->until) break;
    const Period bucket =
        recorded && buckets[i].overlaps(*recorded) ? widen(buckets[i], *recorded) : buckets[i];
    for (const Piece& piece : split(bucket)) parts.push_back({piece, i * cells_});
  }
  if (parts.empty()) return;
  const auto segments = segments_in(database_, {buckets.front().since, buckets.back().until});
  add_rollups(parts, segments);
  for (const Segment& segment : segments) {
    const auto first = std::ranges::partition_point(
        parts, [&](const Part& part) { return part.piece.period.until <= segment.times.since; });
    const auto end = std::ranges::partition_point(
        parts, [&](const Part& part) { return part.piece.period.since < segment.times.until; });
    add_samples(segment, {first, end});
  }
}

void Summarizer::add_rollups(std::span<const Part> parts, std::span<const Segment> segments) {
  std::vector<ParallelDecoder::Rollup> rollups;
  for (const Granularity& granularity : kGranularities) {
    const auto in_granularity = [&](const Segment& each) {
      return each.finest_rollup <= granularity.width;
    };
    if (granularity.level == Level::Samples && std::ranges::none_of(segments, in_granularity))
      continue;
    for (const auto& [piece, first_cell] : parts) {
      if (piece.granularity != &granularity) continue;
      for (auto start = next_bucket(database_, granularity, piece.period.since);
           start && *start < piece.period.until;
           start = next_bucket(database_, granularity, *start + granularity.width)) {
        rollups.push_back({&granularity, *start, first_cell});
      }
    }
  }
  if (rollups.empty()) return;
  decoder_.run(rollups, sources_.ports, !sources_.on_one_thread,
               [&](SheetReader* sheet, const BlockChoice& choice, const auto& rollup) {
                 if (!sheet) return mark_incomplete(choice, rollup.first_cell);
                 if ((sheet->slots() & choice.slots).any())
                   grid_.add(*sheet, choice.targets, rollup.first_cell);
               });
}

void Summarizer::add_samples(const Segment& segment, std::span<const Part> parts) {
  std::vector<Part> not_rolled_up;
  std::ranges::copy_if(parts, std::back_inserter(not_rolled_up), [&](const Part& part) {
    return !part.piece.granularity || part.piece.granularity->width < segment.finest_rollup;
  });
  if (not_rolled_up.empty() && segment.sealed()) return;
  const auto needed = [&](const BlockChoice& choice) -> std::span<const Part> {
    return choice.block < segment.sealed_blocks ? not_rolled_up : parts;
  };
  std::vector<ParallelDecoder::Job> jobs;
  for (const BlockChoice& choice : sources_.ports) {
    const auto own = needed(choice);
    if (own.empty()) continue;
    jobs.push_back({&choice, {own.front().piece.period.since, own.back().piece.period.until}});
  }
  decoder_.run(segment, jobs, !sources_.on_one_thread,
               [&](BlockReader& block, const BlockChoice& choice) {
                 add_block(block, segment, choice, needed(choice));
               });
}

void Summarizer::add_block(BlockReader& block, const Segment& segment, const BlockChoice& choice,
                           std::span<const Part> parts) {
  const Period first = parts.front().piece.period;
  const bool within_first =
      first.since <= segment.times.since && segment.times.until <= first.until;
  if (within_first && block.frames().rows() > 0) {
    // The usual case for the latest sweeps, which need not be taken apart port by port.
    block.read_sheets([&](SheetReader& sheet) {
      grid_.add_frame(sheet, choice.targets, parts.front().first_cell);
    });
  } else {
    block.read(choice.slots, counters_, [&](size_t slot, const Series& series) {
      add_series(series, choice.targets_of(slot), parts);
    });
  }
  if (!block.damaged()) return;
  for (const Part& part : parts) mark_incomplete(choice, part.first_cell);
}

void Summarizer::add_series(const Series& series, std::span<const Target> targets,
                            std::span<const Part> parts) {
  series.for_each_run([&](size_t begin, size_t end, const Flags& flags) {
    for (size_t next = begin; begin < end; begin = next) {
      const Time time = series.time(begin);
      const auto part = std::ranges::partition_point(
          parts, [&](const Part& each) { return each.piece.period.until <= time; });
      // The part that has this row, or else the hole between parts.
      const bool counted = part != parts.end() && part->piece.period.contains(time);
      const Period same =
          counted ? part->piece.period
                  : Period{time, part == parts.end() ? Time::max() : part->piece.period.since};
      while (++next < end && same.contains(series.time(next))) {
      }
      if (!counted) continue;
      for (const Target& target : targets) {
        grid_.add(part->first_cell + target.cell, series, begin, next, flags);
      }
    }
  });
}

void Summarizer::mark_incomplete(const BlockChoice& choice, size_t first_cell) {
  for (const Target& target : choice.targets) grid_.mark_incomplete(first_cell + target.cell);
}

}  // namespace perfmgr::storage
