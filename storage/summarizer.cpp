#include "storage/summarizer.h"

#include <algorithm>

namespace perfmgr::storage {
namespace {

// Buckets are filled in batches, each in one transaction. A batch is this small if it can be...
constexpr size_t kUsualCells = 8192;
constexpr size_t kMostBuckets = 1024;
// ...and grows up to this, so as not to decode a segment more than once.
constexpr size_t kMostBytes = 48 << 20;

}  // namespace

Summarizer::Summarizer(Database& database, Watch& watch, Sources sources, CounterSet counters)
    : database_(database),
      watch_(watch),
      sources_(std::move(sources)),
      counters_(counters),
      grid_(counters, 0),
      blocks_(database, watch),
      rollups_(database, "rollups", watch) {}

Coverage Summarizer::run(Period period, Milliseconds step, const BucketVisitor& visit) {
  const TierPlan first_plan(database_, period);
  Period rest = first_plan.period();
  const size_t skipped = watch_.skipped;
  const size_t cells = sources_.cells;
  std::vector<Summary> summaries(cells);
  while (rest.since < rest.until && !sources_.samples.empty()) {
    std::vector<Period> buckets;
    {
      // The daemon may have purged more since the last batch.
      const Transaction reading(database_, Access::Read);
      const TierPlan plan(database_, rest);
      buckets =
          next_batch(plan, {std::max(rest.since, plan.period().since), plan.period().until}, step);
      if (buckets.empty()) break;
      fill(buckets);
    }
    for (size_t i = 0; i < buckets.size(); ++i) {
      size_t cell = i * cells;
      while (cell < (i + 1) * cells && grid_.empty(cell)) ++cell;
      if (cell == (i + 1) * cells) continue;
      grid_.copy_to(i * cells, summaries);
      visit(buckets[i], summaries);
    }
    rest.since = buckets.back().until;
  }
  return {first_plan.period(), first_plan.resolution(first_plan.period().since),
          watch_.skipped - skipped};
}

std::optional<Time> Summarizer::skip_to_data(const TierPlan& plan, Time from) {
  std::optional<Time> next = next_sample_time(database_, from);
  for (const Tier* tier : {&kMinutesTier, &kHoursTier}) {
    const auto bucket = next_bucket(database_, *tier, from);
    if (bucket && plan.resolution(*bucket) >= tier->width && (!next || bucket < next))
      next = bucket;
  }
  return next;
}

std::vector<Period> Summarizer::next_batch(const TierPlan& plan, Period rest, Milliseconds step) {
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
  const size_t usual = std::clamp<size_t>(kUsualCells / sources_.cells, 1, kMostBuckets);
  while (start < rest.until && buckets.size() < usual) add_bucket();

  const size_t most =
      std::min(kMostBytes / grid_.bytes_per_cell() / sources_.cells, 2 * kMostBuckets);
  for (const Segment& segment : segments_in(database_, {start - Milliseconds(1), start})) {
    if (segment.sealed() && step % segment.finest_rollup == Milliseconds()) continue;
    while (start < std::min(rest.until, segment.times.until) && buckets.size() < most) add_bucket();
  }
  return buckets;
}

void Summarizer::fill(std::span<const Period> buckets) {
  grid_.reset(buckets.size() * sources_.cells);
  std::vector<Part> parts;
  for (size_t i = 0; i < buckets.size(); ++i) {
    for (const Piece& piece : split(buckets[i])) parts.push_back({piece, i * sources_.cells});
  }
  for (const Part& part : parts) {
    if (part.piece.tier) add_rollups(part);
  }
  for (const Segment& segment :
       segments_in(database_, {buckets.front().since, buckets.back().until})) {
    const auto first = std::ranges::partition_point(
        parts, [&](const Part& part) { return part.piece.period.until <= segment.times.since; });
    const auto end = std::ranges::partition_point(
        parts, [&](const Part& part) { return part.piece.period.since < segment.times.until; });
    add_samples(segment, {first, end});
  }
}

void Summarizer::add_rollups(const Part& part) {
  const Tier& tier = *part.piece.tier;
  const Period period = part.piece.period;
  for (auto start = next_bucket(database_, tier, period.since); start && *start < period.until;
       start = next_bucket(database_, tier, *start + tier.width)) {
    for (const BlockChoice& choice : sources_.rollups) {
      const auto outcome = rollups_.read(tier.row_id(*start, choice.block), [&](ByteView blob) {
        sheet_.open(blob);
        if ((sheet_.slots() & choice.slots).any())
          grid_.add(sheet_, choice.targets, part.first_cell);
      });
      if (outcome == BlobTable::Outcome::Damaged) mark_incomplete(choice, part.first_cell);
    }
  }
}

void Summarizer::add_samples(const Segment& segment, std::span<const Part> parts) {
  std::vector<Part> not_rolled_up;
  std::ranges::copy_if(parts, std::back_inserter(not_rolled_up), [&](const Part& part) {
    return !part.piece.tier || part.piece.tier->width < segment.finest_rollup;
  });
  if (not_rolled_up.empty() && segment.sealed()) return;
  for (const BlockChoice& choice : sources_.samples) {
    const std::span<const Part> needed =
        choice.block < segment.sealed_blocks ? not_rolled_up : parts;
    if (needed.empty()) continue;
    blocks_.load(segment, choice.block,
                 {needed.front().piece.period.since, needed.back().piece.period.until});
    blocks_.read(choice.slots, counters_, [&](size_t slot, const Series& series) {
      add_series(series, choice.targets_of(slot), needed);
    });
    if (!blocks_.damaged()) continue;
    for (const Part& part : needed) mark_incomplete(choice, part.first_cell);
  }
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
