#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "fabric/event.h"
#include "fabric/link_rate.h"
#include "fabric/summary.h"

namespace perfmgr::storage {

struct SampleQuery {
  std::vector<PortKey> ports;  // may repeat, and may name ports that were never recorded
  Period period;
  // Only these deltas, sums and peaks are filled in, and fewer are quicker. Flags always are.
  CounterSet counters = kSweptCounters;
};

// What an answer really stands on. Where samples have been purged, its edges move to those of the
// rollups that remain.
struct Coverage {
  Period period;
  Milliseconds resolution{};  // of the coarsest granularity that an edge had to use; 0 for samples
  size_t damaged_chunks = 0;  // left out; their ports' sums are marked as lower bounds
};

struct Totals {
  std::vector<Summary> ports;  // parallel to the query's
  Coverage coverage;
};

struct EventFilter {
  std::vector<Guid> nodes;       // as subject or other; empty for every event
  std::vector<EventKind> kinds;  // empty for all
  size_t limit = SIZE_MAX;       // the latest are kept
};

// The nodes with a name, description or rack that starts with this text, whatever its case, or
// with this GUID or LID, and perhaps a few more.
struct Mention {
  std::string text;
  std::optional<Guid> node;  // or one of its ports
  std::optional<Lid> lid;
};

struct NodeFilter {
  std::optional<Mention> mention = {};
  // Without these, a node may have only its last addresses, which are far quicker to read.
  bool former_addresses = true;
};

// What must be set against a link's rate, of some of a port's samples.
struct LoadSum {
  Milliseconds covered{};
  uint64_t wait_ticks = 0;
  std::array<float, 2> peaks{};  // words a second, sent and received

  static LoadSum of(const Summary& summary) {
    static_assert(kPeakCounters[0] == Counter::XmitBytes && kPeakCounters[1] == Counter::RcvBytes);
    return {summary.covered, summary.sums[Counter::XmitWait], {summary.peaks[0], summary.peaks[1]}};
  }
  void add(const LoadSum& other) {
    covered += other.covered;
    wait_ticks += other.wait_ticks;
    peaks = {std::max(peaks[0], other.peaks[0]), std::max(peaks[1], other.peaks[1])};
  }
  bool operator==(const LoadSum&) const = default;
};

struct RateChange {
  Time time;
  PortKey port;
  LinkRate before;
  LinkRate after;
  // Since the port's change before. It is stored if that slowed it down, less than a day earlier.
  std::optional<LoadSum> load = {};

  bool operator==(const RateChange&) const = default;
};

// Lets the caller stop a long read, and collects the damage that the read meets.
struct ReadObserver {
  std::function<void()> interrupt = [] {};
  std::set<std::string> damage;
  size_t skipped = 0;
};

// `position` indexes the query's ports.
using SampleVisitor = std::function<void(size_t position, const Sample&)>;
using DetailVisitor = std::function<void(size_t position, const DetailSample&)>;
using RateVisitor = std::function<void(const RateChange&)>;
using EventTest = std::function<bool(const Event&)>;
using BucketVisitor = std::function<void(Period, std::span<const Summary>)>;

}  // namespace perfmgr::storage
