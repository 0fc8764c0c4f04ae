#pragma once

#include "fabric/summary.h"
#include "perfmgr/history/scope.h"
#include "storage/query.h"

namespace perfmgr::storage {
struct FabricSum;
}

namespace perfmgr::history {

inline constexpr CounterSet kByteCounters{Counter::XmitBytes, Counter::RcvBytes};
// Those that are set against a link's rate.
inline constexpr CounterSet kLoadCounters = kByteCounters | CounterSet{Counter::XmitWait};

// In bytes, if the hardware counts words.
inline reports::Integer shown_count(Counter counter, uint64_t count) {
  return reports::Integer{count} * (kByteCounters.has(counter) ? kBytesPerWord : 1);
}

struct ScaledLoad {
  storage::LoadSum load;
  LinkScale scale;
};

// One port's samples over some time.
struct Stretch {
  const Summary& summary;
  LinkScale scale;  // of the fastest rate that its link had
  // The parts of the summary in which it had other rates.
  std::span<const ScaledLoad> slower = {};
};

// What one port, or several together, did in a period. Every cell carries its marks.
class Usage {
 public:
  // For the two ends of one link, which both count its drops, a drop counts once.
  static Usage of_link() {
    Usage usage;
    usage.one_link_ = true;
    return usage;
  }

  // Adds these counters of one port. If its samples cover less than `expected`, totals are lower
  // bounds.
  void add(std::span<const Stretch> stretches, CounterSet counters, Milliseconds expected);
  // The same for all ports of one type of node.
  void add(const storage::FabricSum& sum, CounterSet counters, Milliseconds expected);
  // For a port that is up and has no samples.
  void add_silent_port() { silent_ports_ = true; }
  // For a scale that is the mean of different ones.
  void blur() { blurred_ = true; }

  bool empty() const { return covered_ == Milliseconds(); }
  bool has_silent_port() const { return silent_ports_; }
  // The longest time that a port's samples cover.
  reports::Cell covered() const;

  reports::Cell total(Counter counter) const;
  // Counters that the hardware lacks are left out.
  reports::Cell total(CounterSet counters) const;
  reports::Cell rate(Counter counter) const;

  // Of XmitBytes or RcvBytes, against the data rate of the links.
  reports::Cell utilisation(Counter direction) const;
  // Of the busiest port and direction in its busiest sample.
  reports::Cell peak_utilisation() const;

  // The fraction of the time that was stalled: the mean over the ports, and the worst port's.
  // Stored sums tell the worst port's only for one sweep, or if no port stalled.
  reports::Cell stall() const;
  reports::Cell worst_stall() const;
  reports::Cell stalled_seconds() const;
  reports::Cell lost_bytes_per_second() const;

 private:
  void add_load(std::span<const Stretch> stretches, double seconds);
  void add_stall(std::span<const Stretch> stretches, double seconds);
  reports::Marks marks(CounterSet counters) const;
  reports::Cell scaled(CounterSet counters, double value, bool estimate) const;

  std::array<reports::Integer, kSweptCount> totals_{};
  std::array<double, kSweptCount> rates_{};
  CounterSet known_, unknown_, cleared_, saturated_;
  Milliseconds covered_{};
  double capacity_ = 0;  // bytes a second
  double peak_utilisation_ = 0;
  double stall_ports_ = 0;
  double stall_sum_ = 0;
  double worst_stall_ = 0;
  double stalled_seconds_ = 0;
  double lost_bytes_per_second_ = 0;
  bool one_link_ = false;
  bool gap_ = false;
  bool silent_ports_ = false;
  bool short_of_time_ = false;
  bool unknown_rate_ = false;
  bool stall_estimated_ = false;
  bool blurred_ = false;
};

}  // namespace perfmgr::history
