#include <algorithm>
#include <cstdlib>

#include "storage/series/slow_codec.h"
#include "tests/fuzz/checksum.h"

using namespace perfmgr;
using namespace perfmgr::storage;

// Whatever can be read must come back the same once it is written again.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const Bytes blob = test::with_checksum({data, size});
  SlowDecoder first, second;
  std::vector<SlowRow> rows, again;
  try {
    first.samples(blob, ~SeriesSet(), rows);
  } catch (const DamagedBlob&) {
    if (!rows.empty()) std::abort();
  }
  second.samples(encode_slow_samples(rows), ~SeriesSet(), again);
  if (rows != again) std::abort();

  for (const SlowSeries series : {SlowSeries(Counter::RcvFecn), SlowSeries(Gauge{})}) {
    std::span<const SlowRollupRow> sums;
    try {
      sums = first.rollup(blob, series);
    } catch (const DamagedBlob&) {
      continue;
    }
    if (!std::ranges::equal(sums, second.rollup(encode_slow_rollup(series, sums), series))) {
      std::abort();
    }
  }
  return 0;
}
