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

// The nodes that have this text in a name, description or rack, whatever its case, or this GUID
// or LID, and perhaps a few more.
struct Mention {
  std::string text;
  std::optional<Guid> node;  // or one of its ports
  std::optional<Lid> lid;
};

struct RateChange {
  Time time;
  PortKey port;
  LinkRate before;
  LinkRate after;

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
using BucketVisitor = std::function<void(Period, std::span<const Summary>)>;

}  // namespace perfmgr::storage
