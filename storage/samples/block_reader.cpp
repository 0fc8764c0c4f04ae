#include "storage/samples/block_reader.h"

namespace perfmgr::storage {

BlockReader::BlockReader(Database& database, ReadObserver& observer)
    : database_(database),
      chunks_(database, "chunks", observer),
      sheets_(database, "sheets", observer) {}

void BlockReader::load(const Segment& segment, BlockId block, Period period) {
  using enum BlobTable::Outcome;
  const Transaction reading(database_, Access::Read);
  id_ = row_id(segment.first_frame, block);
  frames_.clear();
  const auto outcome = chunks_.read(id_, [this](ByteView blob) { chunk_.open(blob); });
  sealed_ = outcome == Used;
  damaged_ = outcome == Damaged;
  if (outcome != Missing || block < segment.sealed_blocks) return;

  const std::tuple wanted(segment.first_frame, segment.frames, period);
  if (listed_ != wanted) frame_list_ = frames_in(database_, segment, period);
  listed_ = wanted;
  for (const int64_t frame : frame_list_) {
    damaged_ |=
        sheets_.read(row_id(frame, block), [this](ByteView blob) { frames_.add(blob); }) == Damaged;
  }
}

void BlockReader::read(const SlotSet& slots, CounterSet counters, const SeriesVisitor& visit) {
  if (sealed_) {
    damaged_ |= !chunks_.attempt(id_, [&] { chunk_.read(slots, counters, visit); });
    return;
  }
  const SlotSet wanted = slots & frames_.slots();
  if (wanted.none()) return;
  damaged_ |= !sheets_.attempt(id_, [&] {
    for (size_t slot = 0; slot < kBlockPorts; ++slot) {
      if (!wanted[slot]) continue;
      frames_.read(slot, counters, series_);
      visit(slot, series_);
    }
  });
}

void BlockReader::read_sheets(const std::function<void(SheetReader&)>& visit) {
  damaged_ |= !sheets_.attempt(id_, [&] {
    for (size_t row = 0; row < frames_.rows(); ++row) visit(frames_.sheet(row));
  });
}

}  // namespace perfmgr::storage
