#pragma once

#include <vector>

#include "storage/codec/block.h"
#include "storage/tables/state_table.h"

// The tables `segments` and `frames`. A segment is a run of frames that are sealed together: it is
// open while it takes frames, then closed, then sealed block by block, oldest segment first.
namespace perfmgr::storage {

struct Segment {
  int64_t first_frame = 0;
  int64_t frames = 0;
  Period times;                // of its samples
  Milliseconds finest_rollup;  // it is in the tiers of this width and up
  bool closed = false;
  BlockId sealed_blocks = 0;  // kFabricBlock once it is all sealed

  int64_t last_frame() const { return first_frame + frames - 1; }
  bool sealed() const { return sealed_blocks == kFabricBlock; }
};

void write_segment(Database& database, const Segment& segment);

// Those with a sample in the period, in the order recorded.
std::vector<Segment> segments_in(Database& database, Period period);
std::vector<Segment> unsealed_segments(Database& database);
std::optional<Segment> open_segment(Database& database);
std::optional<Segment> oldest_segment(Database& database);
std::optional<Period> extent_of_samples(Database& database);
// No sample lies between `from` and this.
std::optional<Time> next_sample_time(Database& database, Time from);

// Closes the open segment, if a sweep that starts now should not join it.
void close_segment_if_due(Database& database, Time now, const Settings& settings);
// Adds a frame to the open segment, or to a new one, and returns its number.
int64_t add_frame(Database& database, Period times, const RunInfo& run);

// Those of the segment's frames that have a sample in the period, until they are deleted.
std::vector<int64_t> frames_in(Database& database, const Segment& segment, Period period);

}  // namespace perfmgr::storage
