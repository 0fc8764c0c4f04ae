#include "perfmgr/sweep/differ.h"

#include <algorithm>
#include <utility>

#include "fabric/cable.h"
#include "fabric/ceiling.h"
#include "fabric/planes.h"
#include "perfmgr/sweep/plausibility.h"
#include "perfmgr/sweep/port_filter.h"

namespace perfmgr::sweep {
namespace {

void add_baseline(const Reading& reading, CounterSet counters, SweepRecord& record) {
  Baseline& baseline = record.baselines.emplace_back();
  baseline = {reading.port, reading.time, counters, reading.wide & counters};
  for (const Counter counter : counters) baseline.values[counter] = reading.values[counter];
}

// A file's error counts are filed as wide until a narrow counter, which alone was counting, sticks.
CounterSet now_narrow(const Tally& tally, const Reading& reading) {
  CounterSet found;
  for (const Counter counter : (((tally.wide & reading.present) - reading.wide) & kErrorCounters)) {
    if (tally.values[counter] <= reading.values[counter]) found.add(counter);
  }
  return found;
}

}  // namespace

// The way from a port's tally to its new reading.
class Differ::Step {
 public:
  Step(const Result& result, const RunInfo& run, const Reading& reading, const Tally& tally,
       Visit& visit, const std::function<Time(Time)>& by_present_clock)
      : result_(result),
        run_(run),
        reading_(reading),
        tally_(tally),
        visit_(visit),
        by_present_clock_(by_present_clock) {}

  // `full` are the counters at their ceiling. Those that the sample neither knows nor calls
  // saturated need a baseline.
  void fill(Sample& sample, const Movement& movement, CounterSet full) {
    sample.port = reading_.port;
    sample.time = reading_.time;
    visit_.sweep != 0 ? time_within_run(sample) : time_across_runs(sample, movement);
    // Otherwise the last reading was not this port's, or the counters were set: start afresh.
    if (could_be_cleared(movement.fell, sample.duration)) sample.cleared = movement.fell;
    const CounterSet followed = (movement.compared - movement.fell) | sample.cleared;
    for (const Counter counter : movement.grew) {
      sample.deltas[counter] = reading_.values[counter] - tally_.values[counter];
    }
    for (const Counter counter : sample.cleared) sample.deltas[counter] = reading_.values[counter];
    sample.saturated = full & followed;
    sample.known = followed - (full - movement.grew - movement.fell);
    sample.gap |= outruns_link(sample);
  }

 private:
  double words_per_second() const {
    const CableEnd end = *end_at(*result_.topology, reading_.port);
    return counted_bytes_per_second(*end.node, *end.port) / kBytesPerWord;
  }

  void time_within_run(Sample& sample) const {
    using std::chrono::floor;
    sample.duration = floor<Milliseconds>(reading_.instant.time_since_epoch()) -
                      floor<Milliseconds>(visit_.instant.time_since_epoch());
    sample.duration = std::max(sample.duration, Milliseconds(1));
    const auto paused = std::max(3 * run_.interval, run_.interval + std::chrono::seconds(5));
    sample.gap = visit_.sweep + 1 != result_.number || sample.duration > paused;
  }

  // There is only the wall clock to go by, less the steps that it is known to have made.
  void time_across_runs(Sample& sample, const Movement& movement) const {
    const bool traffic = run_.mode == Mode::Profile && !(tally_.present - kErrorCounters).empty();
    Time last = by_present_clock_(tally_.time);
    if (traffic) last = std::min(last, by_present_clock_(tally_.traffic_time));
    sample.duration = reading_.time - last;
    sample.gap = true;
    if (sample.duration.count() <= 0) sample.duration = run_.interval;
    // It may have been set back meanwhile: at least as long has passed as the link needed for the
    // data. Much more than that is no clock's doing.
    constexpr double kLargestStepSeconds = 86'400;
    for (const Counter counter : (movement.grew & kDataCounters)) {
      const uint64_t words = reading_.values[counter] - tally_.values[counter];
      if (fits_link(words, words_per_second(), sample.duration)) continue;
      const double seconds = double(words) / words_per_second();
      if (seconds < kLargestStepSeconds) sample.duration = Milliseconds(int64_t(seconds * 1e3) + 1);
    }
  }

  // A counter that was cleared holds no more than its link has carried since the last reading.
  bool could_be_cleared(CounterSet fell, Milliseconds duration) const {
    for (const Counter counter : (fell & kDataCounters)) {
      if (!fits_link(reading_.values[counter], words_per_second(), duration)) return false;
    }
    return true;
  }

  // Data that the link cannot have carried in the time is kept, but is no evidence about that time.
  // Where it keeps happening it is the link's rate that is wrong, though never a hundredfold.
  bool outruns_link(const Sample& sample) {
    constexpr uint8_t kHabit = 3;
    constexpr std::chrono::hours kHabitLasts{1};
    constexpr uint64_t kLargestMistake = 100;
    constexpr double kSlowestWordsPerSecond = 6.25e7;  // 1xSDR, which spares most the look-up
    const uint64_t words =
        std::max(sample.deltas[Counter::XmitBytes], sample.deltas[Counter::RcvBytes]);
    if (fits_link(words, kSlowestWordsPerSecond, sample.duration)) return false;
    if (fits_link(words, words_per_second(), sample.duration)) return false;
    if (reading_.instant > visit_.last_overrun + kHabitLasts) visit_.overruns = 0;
    visit_.last_overrun = reading_.instant;
    if (visit_.overruns == kHabit) {
      return !fits_link(words / kLargestMistake, words_per_second(), sample.duration);
    }
    ++visit_.overruns;
    return true;
  }

  const Result& result_;
  const RunInfo& run_;
  const Reading& reading_;
  const Tally& tally_;
  Visit& visit_;
  const std::function<Time(Time)>& by_present_clock_;
};

Differ::Differ(const Ledger& ledger, DetailDiffer::LastReading details, const Topology& topology,
               Shard shard, std::function<Time(Time)> by_present_clock)
    : ledger_(ledger),
      shard_(shard),
      by_present_clock_(std::move(by_present_clock)),
      visits_(ledger.tallies().size()),
      details_(std::move(details)) {
  forget_other_shards(topology);
}

void Differ::difference(const Result& result, const RunInfo& run, SweepRecord& record) {
  record.samples.reserve(result.readings.size());
  const Tally* tally = nullptr;
  for (const Reading& reading : result.readings) {
    tally = ledger_.find(reading.port, tally);
    CounterSet fresh = reading.present & recorded_in(run.mode);
    CounterSet newly_full = at_ceiling(reading.values, fresh, reading.wide);
    const CounterSet narrowed = tally && run.imported ? now_narrow(*tally, reading) : CounterSet();
    CounterSet resized = narrowed;  // followed from one width to the other
    if (tally && !visit_of(*tally).present.empty()) {
      Movement movement = compare(*tally, reading).among(fresh & visit_of(*tally).present);
      resized |= movement.compared & (reading.wide - tally->wide);
      movement.compared |= narrowed;
      for (const Counter counter : narrowed) {
        if (reading.values[counter] > tally->values[counter]) movement.grew.add(counter);
      }
      Sample& sample = record.samples.emplace_back();
      Step(result, run, reading, *tally, visit_of(*tally), by_present_clock_)
          .fill(sample, movement, newly_full);
      fresh = fresh - sample.known - sample.saturated;
      newly_full = newly_full - (sample.saturated - sample.known);
      if (!movement.fell.empty()) events_.cleared(reading, movement.fell);
    }
    if (!(fresh | resized).empty()) add_baseline(reading, fresh | resized, record);
    // The ledger learns their width from the baseline, and then adds the sample.
    for (const Counter counter : resized) {
      record.baselines.back().values[counter] = tally->values[counter];
    }
    if (!newly_full.empty()) {
      events_.saturated(reading, newly_full, result.topology->port(reading.port)->lid);
    }
  }
  events_.add_to(record);
  details_.difference(result.details, run, record);
}

void Differ::committed(const Result& result) {
  visits_.resize(ledger_.tallies().size());
  const Tally* tally = nullptr;
  for (const Reading& reading : result.readings) {
    tally = ledger_.find(reading.port, tally);
    Visit& visit = visit_of(*tally);
    visit = {result.number, reading.instant, reading.present, visit.overruns, visit.last_overrun};
  }
  events_.committed();
  details_.committed();
  if (std::exchange(last_topology_, result.topology) != result.topology) {
    forget_other_shards(*result.topology);
  }
}

// What a port counts while its link is another shard's is recorded there.
void Differ::forget_other_shards(const Topology& topology) {
  if (shard_.count == 1) return;
  for (const Tally& tally : ledger_.tallies()) {
    const Port* port = topology.port(tally.port);
    if (!port || is_in_shard(tally.port, *port, shard_)) continue;
    visit_of(tally).present = {};
    details_.forget(tally.port);
  }
}

}  // namespace perfmgr::sweep
