#include "perfmgr/health/store/unstored_sweeps.h"

#include <algorithm>

#include "discovery/merge.h"

namespace perfmgr::health {
namespace {

// Both start at the same stored reading.
void subtract(Sample& sample, const Sample& earlier) {
  CounterSet cleared;
  for (const Counter counter : sample.known) {
    if (sample.cleared.has(counter) != earlier.cleared.has(counter) ||
        sample.deltas[counter] < earlier.deltas[counter]) {
      cleared.add(counter);
    } else {
      sample.deltas[counter] -= earlier.deltas[counter];
    }
  }
  sample.cleared = cleared;
  sample.known = sample.known - (sample.saturated & earlier.saturated);
  sample.duration = std::max(sample.duration - earlier.duration, Milliseconds(1));
}

void subtract(DetailSample& detail, const DetailSample& earlier) {
  if (detail.time <= earlier.time) {
    detail.delta = 0;
  } else if (detail.time - detail.duration < earlier.time - earlier.duration / 2) {
    detail.delta -= detail.delta < earlier.delta ? 0 : earlier.delta;
    detail.duration = detail.time - earlier.time;
  }
}

}  // namespace

void UnstoredSweeps::add(const SweepRecord& record) {
  for (const Sample& sample : record.samples) samples_[sample.port] = sample;
  for (const DetailSample& detail : record.details) {
    if (detail.delta != 0) details_[{detail.port, detail.counter}] = detail;
  }
  for (const SlowReading& reading : record.slow_readings) {
    read_[{reading.subject, reading.source}] = reading.time;
  }
  topology_ = record.topology;
}

SweepRecord UnstoredSweeps::without_repeats(const SweepRecord& record) const {
  SweepRecord rest = record;
  rest.stats.sweeps_dropped = 0;
  for (Sample& sample : rest.samples) {
    if (const auto earlier = samples_.find(sample.port); earlier != samples_.end()) {
      subtract(sample, earlier->second);
    }
  }
  for (DetailSample& detail : rest.details) {
    const auto earlier = details_.find({detail.port, detail.counter});
    if (earlier != details_.end()) subtract(detail, earlier->second);
  }
  std::erase_if(rest.slow_readings, [&](const SlowReading& reading) {
    const auto last = read_.find({reading.subject, reading.source});
    return last != read_.end() && reading.time <= last->second;
  });
  rest.events.clear();
  if (record.topology != topology_) {
    rest.events = discovery::changes(*topology_, *record.topology, record.stats.started);
  }
  return rest;
}

}  // namespace perfmgr::health
