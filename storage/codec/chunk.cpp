#include "storage/codec/chunk.h"

#include <numeric>

namespace perfmgr::storage {
namespace {

bool has_link(const SlotSet& slots, size_t first_slot) {
  return slots[first_slot] || slots[first_slot + 1];
}

// The header's times are coded as the steps between them, the first step being its duration.
void write_times(const ChunkHeader& header, uint8_t* buffer, BlobWriter& blob) {
  Values steps;
  std::adjacent_difference(header.times.begin(), header.times.begin() + header.rows, steps.begin());
  steps[0] = header.duration;
  BitWriter out(buffer);
  ColumnEncoder(steps, header.rows, {&kOnes}).write(out);
  blob.number(header.times[0]);
  blob.section(out.bytes());
}

void read_times(BlobReader& blob, ChunkHeader& header) {
  const uint64_t first = blob.number();
  ColumnReader in(blob.section(), header.version);
  Values steps{};
  in.column(header.rows, {&kOnes}, steps);
  header.duration = steps[0];
  steps[0] = first;
  std::partial_sum(steps.begin(), steps.end(), header.times.begin());
}

}  // namespace

Bytes encode_chunk(FrameStack& frames, const SeriesVisitor& visit) {
  ChunkHeader header{kChunkVersion, frames.rows(), {}, frames.any_value(0, column::kDuration)};
  for (size_t row = 0; row < header.rows; ++row) {
    header.times[row] = frames.any_value(row, column::kTime);
  }
  const auto buffer = std::make_unique_for_overwrite<uint8_t[]>(kMaxLinkBytes);
  BlobWriter blob(kChunkVersion);
  blob.number(header.rows);
  blob.slots(frames.slots());
  write_times(header, buffer.get(), blob);

  Link link;
  Values times = header.times;
  for (size_t first = 0; first < kBlockPorts; first += 2) {
    if (!has_link(frames.slots(), first)) continue;
    for (size_t end = 0; end < 2; ++end) {
      frames.read(first + end, kSweptCounters, link[end]);
      if (frames.slots()[first + end]) visit(first + end, link[end]);
    }
    BitWriter out(buffer.get());
    encode_link(link, header, times, out);
    blob.section(out.bytes());
  }
  for (const Flags& flags : std::span(header.flags).subspan(1)) {
    blob.number(flags.known_and_gap);
    blob.number(flags.cleared_and_saturated);
  }
  return blob.finish();
}

void ChunkReader::open(ByteView blob) {
  header_.version = blob_.open(blob);
  header_.rows = blob_.number(kMaxRows);
  if (header_.rows == 0) throw DamagedBlob("it has no rows");
  slots_ = blob_.slots();
  read_times(blob_, header_);
  for (size_t first = 0; first < kBlockPorts; first += 2) {
    if (has_link(slots_, first)) links_[first / 2] = blob_.section();
  }
  header_.flags.resize(1);
  while (!blob_.done()) header_.flags.push_back({true, blob_.number(), blob_.number()});
}

void ChunkReader::read(const SlotSet& slots, CounterSet counters, const SeriesVisitor& visit) {
  const SlotSet wanted = slots & slots_;
  Values times = header_.times;
  for (size_t first = 0; first < kBlockPorts; first += 2) {
    if (header_.version == 1) times = header_.times;
    if (!has_link(wanted, first)) {
      const bool leads_on =
          header_.version > 1 && has_link(slots_, first) && (wanted >> first).any();
      if (leads_on) decode_link(links_[first / 2], header_, times, {}, link_);
      continue;
    }
    decode_link(links_[first / 2], header_, times, counters, link_);
    for (size_t end = 0; end < 2; ++end) {
      if (wanted[first + end]) visit(first + end, link_[end]);
    }
  }
}

}  // namespace perfmgr::storage
