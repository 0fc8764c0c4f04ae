#include "storage/samples/block_reader.h"
#include "storage/sql/row_source.h"

namespace perfmgr::storage {
namespace {

// A segment that reaches over more has a jump of the clock in it.
constexpr Milliseconds kLongestPruned = std::chrono::hours(24);

class SampleRows final : public RowSource {
 public:
  SampleRows(Database& database, ReadObserver& observer)
      : database_(database), blocks_(database, observer), rollups_(database, "rollups", observer) {}

  void start(RowQuery query) override {
    query_ = std::move(query);
    query_.period = clip_to_excerpt(database_, query_.period);
    segments_ = segments_in(database_, query_.period);
    hours_.assign(query_.ports.size(), {});
    loads_ = 0;
    waiting_.reset();
  }

  // A link at a time, so that its rows stay in the processor's cache.
  bool fetch(std::vector<Row>& rows) override {
    if (waiting_.none()) return load_next();
    while (!waiting_[next_slot_] && !waiting_[next_slot_ + 1]) next_slot_ += 2;
    const SlotSet link = waiting_ & SlotSet(3) << next_slot_;
    waiting_ ^= link;
    blocks_.read(link, query_.counters, [&](size_t slot, const Series& series) {
      if ((query_.nonzero - series.nonzero).empty()) add_rows(slot, series, rows);
    });
    return true;
  }

 private:
  struct Hour {
    Time start = Time::min();
    SlotSet active;
  };

  // Goes through each block of each segment.
  bool load_next() {
    if (loads_ == segments_.size() * query_.ports.size()) return false;
    const size_t position = loads_ % query_.ports.size();
    segment_ = &segments_[loads_++ / query_.ports.size()];
    block_ = query_.ports[position].block;
    waiting_ = query_.ports[position].slots & active_slots(hours_[position]);
    next_slot_ = 0;
    if (waiting_.any()) blocks_.load(*segment_, block_, segment_->times);
    return true;
  }

  // Errors are rare, and hourly rollups tell where not to look for them.
  SlotSet active_slots(Hour& known) {
    const Period times = segment_->times;
    if (query_.nonzero.empty() || block_ >= segment_->sealed_blocks ||
        times.length() > kLongestPruned) {
      return ~SlotSet();
    }
    SlotSet active;
    const Milliseconds width = kHourly.width;
    for (Time start = round_down(times.since, width); start < times.until; start += width) {
      if (known.start != start) known = {start, active_in_hour(start)};
      active |= known.active;
    }
    return active;
  }

  SlotSet active_in_hour(Time start) {
    SlotSet active = ~SlotSet();
    rollups_.read(kHourly.row_id(start, block_), [&](ByteView blob) {
      sheet_.open(blob);
      const SheetColumn& unknown = sheet_.column(column::kUnknown);
      for (const Counter counter : query_.nonzero) {
        const SheetColumn& sums = sheet_.column(index(counter));
        for (size_t slot = 0; slot < kBlockPorts; ++slot) {
          // All are unknown in a rollup that has lost some samples.
          if (sheet_.slots()[slot] && sums[slot] == 0 && unknown[slot] != kSweptCounters.bits()) {
            active.reset(slot);
          }
        }
      }
    });
    return active;
  }

  void add_rows(size_t slot, const Series& series, std::vector<Row>& rows) const {
    Row row{port_at(block_, slot)};
    Summary& counts = row.counts;
    int64_t ordinal = segment_->first_frame;
    series.for_each_sample({}, segment_->times, query_.counters, [&](const Sample& sample) {
      row.identity = row_id(ordinal++, block_) * int64_t{kBlockPorts} + int64_t(slot);
      if (!query_.period.contains(sample.time)) return;
      row.time = sample.time;
      counts.covered = sample.duration;
      counts.known = sample.known;
      counts.cleared = sample.cleared;
      counts.saturated = sample.saturated;
      counts.gap = sample.gap;
      counts.sums = sample.deltas;
      rows.push_back(row);
    });
  }

  Database& database_;
  BlockReader blocks_;
  BlobTable rollups_;
  SheetReader sheet_;
  RowQuery query_;
  std::vector<Segment> segments_;
  std::vector<Hour> hours_;  // the last one looked at, for each of the query's blocks
  size_t loads_ = 0;
  // What is loaded, and which of its ports are still to come.
  const Segment* segment_ = nullptr;
  BlockId block_ = 0;
  SlotSet waiting_;
  size_t next_slot_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> sample_rows(Database& database, ReadObserver& observer) {
  return std::make_unique<SampleRows>(database, observer);
}

}  // namespace perfmgr::storage
