#pragma once

#include "storage/codec/chunk.h"
#include "storage/samples/segments.h"
#include "storage/tables/blob_table.h"

namespace perfmgr::storage {

// Reads one block's samples in one segment, from its chunk or, until that is sealed, its sheets.
class BlockReader {
 public:
  BlockReader(Database& database, ReadObserver& observer);

  // Fetches at least the samples in the period, in a transaction of its own unless one is open.
  void load(const Segment& segment, BlockId block, Period period);
  // Needs no transaction. Goes in the order of slots.
  void read(const SlotSet& slots, CounterSet counters, const SeriesVisitor& visit);
  // The same samples frame by frame, if the block is not sealed.
  void read_sheets(const std::function<void(SheetReader&)>& visit);
  // Whether any of what was loaded or read had to be left out.
  bool damaged() const { return damaged_; }

  // Empty if the block is sealed.
  FrameStack& frames() { return frames_; }

 private:
  Database& database_;
  BlobTable chunks_;
  BlobTable sheets_;
  int64_t id_ = 0;
  bool sealed_ = false;
  bool damaged_ = false;
  ChunkReader chunk_;
  FrameStack frames_;
  Series series_;
  // The last list of frames, which is the same for block after block.
  std::tuple<int64_t, int64_t, Period> listed_;
  std::vector<int64_t> frame_list_;
};

}  // namespace perfmgr::storage
