#include "perfmgr/sweep/narrow_twins.h"

#include "fabric/ceiling.h"

namespace perfmgr::sweep {
namespace {

// Whether the port's last reading took the counter from its twin, which had counted something.
bool counts_by_twin(const PolledPort& port, Counter counter) {
  return (port.last.present - port.last.wide).has(counter) && port.last.values[counter] > 0;
}

}  // namespace

CounterSet impossible_counts(const Reading& reading) {
  // Every bit of an XDR link for a day.
  constexpr uint64_t kMostErrors = uint64_t{1} << 56;
  uint64_t any = 0;
  for (size_t i = index(Counter::SymbolErrors); i <= index(Counter::Qp1Dropped); ++i) {
    any |= reading.values.values[i];
  }
  CounterSet found;
  if (any < kMostErrors) return found;
  for (const Counter counter : (reading.wide & kErrorCounters)) {
    if (reading.values[counter] >= kMostErrors) found.add(counter);
  }
  return found;
}

CounterSet doubtful_counters(const PolledPort& port, const Device& device) {
  CounterSet doubtful = impossible_counts(port.reading);
  if (device.key.number == 0) return doubtful;
  for (const Counter counter : ((kMayBeDead & port.reading.wide) - port.counting_wide)) {
    // A change of width loses an interval's count unless both stood at 0, so it is put off.
    if (port.reading.values[counter] == 0 || counts_by_twin(port, counter)) doubtful.add(counter);
  }
  return doubtful;
}

bool twins_are_quiet(const PolledPort& port, CounterSet doubtful) {
  const Reading& last = port.last;
  if (last.instant == Instant::min() || !(doubtful - (last.present - last.wide)).empty()) {
    return false;
  }
  for (const Counter counter : (port.reading.present & kErrorCounters)) {
    if (port.reading.values[counter] != last.values[counter]) return false;
  }
  return true;
}

bool take_twins(PolledPort& port, CounterSet doubtful, mad::PmaData port_counters, bool trusting) {
  Reading& reading = port.reading;
  Reading narrow;
  mad::decode_counters(PmaAttribute::PortCounters, port_counters, reading.present & kErrorCounters,
                       narrow);
  Movement excess;
  bool moved = false;
  for (const Counter counter : narrow.present) {
    if (doubtful.has(counter)) {
      moved |= narrow.values[counter] != port.last.values[counter];
    } else if (narrow.values[counter] > reading.values[counter]) {
      excess.grew.add(counter);
    }
  }
  if (!trusting && moved && errors_leapt(reading, narrow, excess)) return false;

  // A twin that is stuck gives way to a 64-bit counter that has shown some life.
  const CounterSet stuck = at_ceiling(narrow.values, doubtful, {}) - impossible_counts(reading);
  for (const Counter counter : doubtful) {
    if (stuck.has(counter) && reading.values[counter] > 0) continue;
    reading.values[counter] = narrow.values[counter];
    reading.wide = reading.wide - CounterSet{counter};
  }
  return true;
}

}  // namespace perfmgr::sweep
