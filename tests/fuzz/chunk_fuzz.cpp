#include <cstdlib>

#include "storage/codec/chunk.h"
#include "storage/codec/summary_grid.h"
#include "tests/fuzz/checksum.h"

namespace {

using namespace perfmgr;
using namespace perfmgr::storage;
using test::with_checksum;

constexpr Period kAllTime{Time::min(), Time::max()};

using Samples = std::vector<std::pair<size_t, Sample>>;

SeriesVisitor collect(Samples& samples) {
  return [&](size_t slot, const Series& series) {
    series.for_each_sample({}, kAllTime, kSweptCounters,
                           [&](const Sample& sample) { samples.emplace_back(slot, sample); });
  };
}

void read_as_chunk(ByteView blob) {
  ChunkReader chunk;
  chunk.open(blob);
  SummaryGrid grid;
  chunk.read(SlotSet().set(), kSweptCounters, [&](size_t slot, const Series& series) {
    series.for_each_run([&](size_t begin, size_t end, const Flags& flags) {
      grid.add(slot, series, begin, end, flags);
    });
  });
}

// Whatever can be read from sheets must come back the same from their chunk.
void read_as_sheets(ByteView input) {
  constexpr uint8_t kSeparator = 0xA5;
  FrameStack frames;
  while (!input.empty()) {
    const size_t length = std::ranges::find(input, kSeparator) - input.begin();
    frames.add(with_checksum(input.first(length)));
    input = input.subspan(std::min(length + 1, input.size()));
  }
  if (frames.rows() == 0) return;
  Samples before, after;
  const Bytes sealed = encode_chunk(frames, collect(before));
  try {
    ChunkReader chunk;
    chunk.open(sealed);
    chunk.read(SlotSet().set(), kSweptCounters, collect(after));
  } catch (const DamagedBlob&) {
    std::abort();
  }
  if (before != after) std::abort();
}

void read_as_rollup(ByteView blob) {
  SheetReader stored, again;
  stored.open(blob);
  std::vector<SheetColumn> columns;
  for (size_t number = 0; number < column::kLimit; ++number)
    columns.push_back(stored.column(number));
  again.open(encode_sheet(stored.slots(), columns, Packing::Tight));
  for (size_t number = 0; number < column::kLimit; ++number) {
    if (again.column(number) != columns[number]) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    read_as_chunk(with_checksum({data, size}));
  } catch (const DamagedBlob&) {
  }
  try {
    read_as_sheets({data, size});
  } catch (const DamagedBlob&) {
  }
  try {
    read_as_rollup(with_checksum({data, size}));
  } catch (const DamagedBlob&) {
  }
  return 0;
}
