#include "perfmgr/sweep/differ.h"

#include <fmt/core.h>

#include "fabric/clear_command.h"
#include "perfmgr/sweep/plausibility.h"

namespace perfmgr::sweep {
namespace {

// Readings come in the order of the ledger unless the cabling has changed, which spares the
// hashing.
const Tally* find_tally(const Ledger& ledger, PortKey port, const Tally* previous) {
  const auto tallies = ledger.tallies();
  const size_t next = previous ? previous - tallies.data() + 1 : 0;
  return next < tallies.size() && tallies[next].port == port ? &tallies[next] : ledger.find(port);
}

std::string names_of(CounterSet counters) {
  std::string names;
  for (const Counter counter : counters) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", info(counter).name);
  }
  return names;
}

double words_per_second(const Result& result, PortKey key) {
  return result.topology->port(key)->rate.data_bytes_per_second() / kBytesPerWord;
}

// A counter that was cleared holds no more than its link has carried since the last reading.
bool could_be_cleared(const Result& result, const Reading& reading, const Sample& sample,
                      CounterSet fell) {
  for (const Counter counter : fell& kDataCounters) {
    if (!fits_link(reading.values[counter], words_per_second(result, reading.port),
                   sample.duration)) {
      return false;
    }
  }
  return true;
}

// Counts that no link could carry in the time are kept, but are no evidence about that time.
bool is_impossible(const Result& result, const Sample& sample) {
  constexpr uint64_t kFactor = 100;
  constexpr double kSlowWordsPerSecond = 2.5e8;  // 4xSDR; nearly every sample stops here
  const uint64_t words =
      std::max(sample.deltas[Counter::XmitBytes], sample.deltas[Counter::RcvBytes]) / kFactor;
  return !fits_link(words, kSlowWordsPerSecond, sample.duration) &&
         !fits_link(words, words_per_second(result, sample.port), sample.duration);
}

Event saturation_event(const Result& result, const Reading& reading, CounterSet counters) {
  const Lid lid = result.topology->port(reading.port)->lid;
  return {reading.time,
          EventKind::Saturated,
          reading.port,
          {},
          fmt::format("{} stuck at the ceiling, so further counts are unknown; to clear: {}",
                      names_of(counters),
                      clear_command(lid, reading.port.number, counters, reading.wide))};
}

}  // namespace

void Differ::difference(const Result& result, const Ledger& ledger, const RunInfo& run,
                        SweepRecord& record) const {
  const CounterSet recorded = run.mode == Mode::Health ? kErrorCounters : kSweptCounters;
  record.samples.reserve(result.readings.size());
  const Tally* tally = nullptr;
  for (const Reading& reading : result.readings) {
    tally = find_tally(ledger, reading.port, tally);
    const CounterSet present = reading.present & recorded;
    const CounterSet full = at_ceiling(reading, present);
    CounterSet fresh = present, newly_full = full;
    if (tally) {
      const size_t position = tally - ledger.tallies().data();
      const Visit visit = position < visits_.size() ? visits_[position] : Visit();
      const CounterSet moved_source = (tally->wide - reading.wide) | (reading.wide - tally->wide);
      const CounterSet compared = (present & tally->present & visit.present) - moved_source;
      Sample& sample = record.samples.emplace_back();
      sample.port = reading.port;
      sample.time = reading.time;
      set_duration(result, reading, *tally, visit, run, sample);

      CounterSet fell, stuck;
      for (const Counter counter : compared) {
        const uint64_t before = tally->values[counter], now = reading.values[counter];
        if (now < before) fell.add(counter);
        if (now == before && full.has(counter)) stuck.add(counter);
        sample.deltas[counter] = now < before ? now : now - before;
      }
      // Otherwise the last reading was not this port's, or the counters were set: start afresh.
      const CounterSet rebased =
          could_be_cleared(result, reading, sample, fell) ? CounterSet() : fell;
      for (const Counter counter : rebased) sample.deltas[counter] = 0;
      sample.known = compared - stuck - rebased;
      sample.cleared = fell - rebased;
      sample.saturated = (full & compared) - rebased;
      sample.gap |= is_impossible(result, sample);
      fresh = (present - compared) | rebased;
      newly_full = full - stuck;
      if (!fell.empty()) {
        record.events.push_back(
            {reading.time,
             EventKind::Cleared,
             reading.port,
             {},
             fmt::format("cleared by another tool or a restart: {}", names_of(fell))});
      }
    }
    if (!fresh.empty()) {
      Baseline& baseline = record.baselines.emplace_back();
      baseline = {reading.port, reading.time, fresh, reading.wide & fresh};
      for (const Counter counter : fresh) baseline.values[counter] = reading.values[counter];
    }
    if (!newly_full.empty()) record.events.push_back(saturation_event(result, reading, newly_full));
  }
}

void Differ::set_duration(const Result& result, const Reading& reading, const Tally& tally,
                          Visit visit, const RunInfo& run, Sample& sample) const {
  using std::chrono::floor;
  if (visit.sweep != 0) {
    sample.duration = floor<Milliseconds>(reading.instant.time_since_epoch()) -
                      floor<Milliseconds>(visit.instant.time_since_epoch());
    sample.duration = std::max(sample.duration, Milliseconds(1));
    const auto paused = std::max(3 * run.interval, run.interval + std::chrono::seconds(5));
    sample.gap = visit.sweep + 1 != result.number || sample.duration > paused;
    return;
  }

  // An earlier run took the last reading, so there is only the wall clock to go by.
  const bool traffic = run.mode == Mode::Profile && !(tally.present - kErrorCounters).empty();
  sample.duration =
      reading.time - (traffic ? std::min(tally.time, tally.traffic_time) : tally.time);
  sample.gap = true;
  if (sample.duration.count() <= 0) sample.duration = run.interval;
  // It may have been set back meanwhile: at least as long has passed as the link needed for the
  // data. Much more than that is no clock's doing.
  constexpr double kLargestStepSeconds = 86'400;
  const double speed = words_per_second(result, reading.port);
  for (const Counter counter : reading.present& tally.present& kDataCounters) {
    const uint64_t words = reading.values[counter] - tally.values[counter];
    if (!traffic || fits_link(words, speed, sample.duration)) continue;
    const double seconds = double(words) / speed;
    if (seconds < kLargestStepSeconds) sample.duration = Milliseconds(int64_t(seconds * 1000) + 1);
  }
}

void Differ::committed(const Result& result, const Ledger& ledger) {
  visits_.resize(ledger.tallies().size());
  const Tally* tally = nullptr;
  for (const Reading& reading : result.readings) {
    tally = find_tally(ledger, reading.port, tally);
    visits_[tally - ledger.tallies().data()] = {result.number, reading.instant, reading.present};
  }
}

}  // namespace perfmgr::sweep
