#include "storage/samples/sealer.h"

#include <map>

#include "storage/granularity.h"
#include "storage/samples/block_reader.h"
#include "storage/samples/checkpoints.h"
#include "storage/tables/event_table.h"

namespace perfmgr::storage {
namespace {

// Small fabrics are sealed in one go.
constexpr int64_t kFewestBlocks = 8;
constexpr int64_t kFewestSheetsDeleted = 2000;

// What is to be added to one block's rollups, by the start of the finest tier's buckets.
class PendingRollups {
 public:
  explicit PendingRollups(Milliseconds width) : width_(width) {}

  void add(size_t slot, const Series& series) {
    series.for_each_run([&](size_t begin, size_t end, const Flags& flags) {
      for (size_t next = begin; begin < end; begin = next) {
        const Time start = round_down(series.time(begin), width_);
        const Period bucket{start, start + width_};
        while (++next < end && bucket.contains(series.time(next))) {
        }
        if (Period::everything().contains(start))
          grids_[start].add(slot, series, begin, next, flags);
      }
    });
  }

  void write(BlobTable& rollups, BlockId block) const {
    SheetReader stored;
    SummaryGrid sum;
    for (const Granularity& granularity : kGranularities) {
      if (granularity.width < width_) continue;
      for (auto next = grids_.begin(); next != grids_.end();) {
        const int64_t id = granularity.row_id(next->first, block);
        sum.reset(kBlockPorts);
        const auto outcome = rollups.read(id, [&](ByteView blob) {
          stored.open(blob);
          sum.add(stored, same_slots(), 0);
        });
        for (; next != grids_.end() && granularity.row_id(next->first, block) == id; ++next) {
          sum.add(next->second, same_slots());
        }
        if (outcome == BlobTable::Outcome::Damaged) mark_incomplete(sum);
        rollups.write(id, sum.encode());
      }
    }
  }

  // Some of the block's samples were lost.
  void mark_incomplete() {
    for (auto& [start, grid] : grids_) mark_incomplete(grid);
  }

 private:
  static void mark_incomplete(SummaryGrid& grid) {
    for (size_t slot = 0; slot < kBlockPorts; ++slot) {
      if (!grid.empty(slot)) grid.mark_incomplete(slot);
    }
  }

  Milliseconds width_;
  std::map<Time, SummaryGrid> grids_;
};

void seal_blocks(Database& database, const PortDirectory& directory, const Ledger& ledger,
                 const Segment& segment, BlockId end) {
  ReadObserver observer;
  BlockReader reader(database, observer);
  BlobTable chunks(database, "chunks", observer);
  BlobTable rollups(database, "rollups", observer);
  for (BlockId block = segment.sealed_blocks; block < end; ++block) {
    reader.load(segment, block, segment.times);
    if (reader.frames().rows() == 0) continue;
    PendingRollups pending(segment.finest_rollup);
    const int64_t id = row_id(segment.first_frame, block);
    Bytes chunk;
    const bool sound = chunks.attempt(id, [&] {
      chunk = encode_chunk(reader.frames(),
                           [&](size_t slot, const Series& series) { pending.add(slot, series); });
    });
    write_checkpoint(database, directory, block, ledger);
    if (!sound) continue;
    chunks.write(id, chunk);
    if (reader.damaged()) pending.mark_incomplete();
    pending.write(rollups, block);
  }
  report_damage(database, observer);
}

// Returns whether more are waiting.
bool delete_sealed_frames(Database& database, BlockId blocks) {
  const int64_t sealed = read_state(database, state::kSealedFrame);
  const auto first = database.integer("SELECT min(id) FROM frames");
  if (!first || *first > sealed) return false;
  const int64_t count = std::max<int64_t>(4, kFewestSheetsDeleted / blocks);
  const int64_t end = std::min(*first + count, sealed + 1);
  database.run("DELETE FROM sheets WHERE id < ?", row_id(end, 0));
  database.run("DELETE FROM frames WHERE id < ?", end);
  return end <= sealed;
}

}  // namespace

bool seal_slice(Database& database, const PortDirectory& directory, const Ledger& ledger) {
  const BlockId blocks = directory.block_count();
  std::vector<Segment> waiting = unsealed_segments(database);
  std::erase_if(waiting, [](const Segment& segment) { return !segment.closed; });
  bool more = waiting.size() > 1;
  if (!waiting.empty()) {
    Segment& segment = waiting.front();
    // Half as fast again as frames arrive, and faster if segments have queued up.
    const int64_t haste = std::min<int64_t>(std::ssize(waiting), 3);
    const int64_t count = std::max(kFewestBlocks, haste * blocks * 3 / 2 / segment.frames + 1);
    const auto end = BlockId(std::min<int64_t>(segment.sealed_blocks + count, blocks));
    seal_blocks(database, directory, ledger, segment, end);
    segment.sealed_blocks = end == blocks ? kFabricBlock : end;
    write_segment(database, segment);
    if (segment.sealed()) write_state(database, state::kSealedFrame, segment.last_frame());
    more |= !segment.sealed();
  }
  return delete_sealed_frames(database, blocks) || more;
}

}  // namespace perfmgr::storage
