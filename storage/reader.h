#pragma once

#include <string>
#include <vector>

#include "fabric/sweep_record.h"
#include "storage/database.h"
#include "storage/fabric_sum.h"
#include "storage/slow_query.h"
#include "storage/status.h"

namespace perfmgr::storage {

// Reads a history, with or without a daemon, and needs no write permission. It is cheap to open;
// use one for each thread. No transaction is held while a visitor runs, so a visitor may block for
// as long as it likes, or throw to stop. A damaged chunk is skipped; see damage().
class Reader {
 public:
  // Throws Error if the file is missing, unreadable, someone else's or in another format.
  explicit Reader(const std::string& path);

  // Called every millisecond or so of a long read, one call at a time but not always on this
  // thread. It may throw to stop the read.
  void set_interrupt(std::function<void()> check) { observer_.interrupt = std::move(check); }
  // The damaged chunks that this reader has skipped, each described for people.
  const std::set<std::string>& damage() const { return observer_.damage; }

  Status status();
  // The width of the narrowest rollups that are left of that time; 0 while its samples are.
  Milliseconds resolution(Time at);
  std::optional<SweepStats> last_sweep();
  // Kept as long as samples; in health mode, only the last hundred.
  std::vector<SweepStats> sweeps(Period period);
  std::vector<Recording> recordings(Period period);

  Names names();
  Names names(std::span<const Guid> nodes);
  // Every node ever recorded, with the addresses that it had in the period.
  std::vector<NodeListing> nodes(Period period, const NodeFilter& filter = {});
  // In merged form. Before the first record, it is the first topology.
  Topology topology(Time at);
  Topology topology(Time at, std::span<const Guid> nodes);
  // Oldest first.
  std::vector<RateChange> rate_changes(Period period);
  // Each port's oldest first. With `nodes`, it may leave out the changes of all others.
  void rate_changes(Period period, std::span<const Guid> nodes, const RateVisitor& visit);
  // Oldest first.
  std::vector<Event> events(Period period, const EventFilter& filter = {});
  // Of those that count, the first of each kind in each multiple of `step`, without its detail.
  std::vector<Event> first_events(Period period, Milliseconds step, const EventTest& counts);

  // As of the last commit. It replays up to two minutes of sweeps, so ask for few ports if you can.
  Ledger ledger();
  Ledger ledger(std::span<const PortKey> ports);

  // These stream in constant memory. Each port's samples come in the order recorded; ports take
  // turns, about sixty samples at a time.
  void samples(const SampleQuery& query, const SampleVisitor& visit);
  // Those that grew, were cleared or are saturated. Without `counters`, of all of them.
  void details(const SampleQuery& query, const DetailVisitor& visit,
               std::span<const Counter> counters = {});

  // Buckets are multiples of `step` since the epoch, clipped to the period, in time order; those
  // without samples are skipped. The span is parallel to the query's ports. Multiples of five
  // minutes come from rollups, as do whole minutes at intervals up to 2 s; other steps decode
  // samples.
  Coverage summaries(const SampleQuery& query, Milliseconds step, const BucketVisitor& visit);
  Totals totals(const SampleQuery& query);

  // As summaries, for the whole fabric at the cost of one port. It takes time for each step of the
  // period, recorded or not.
  FabricCoverage fabric_sums(Period period, Milliseconds step, const FabricVisitor& visit);
  // A migrated file has none for the time before.
  Time fabric_sums_since();
  // The mean rate of XmitWait on switches, in each step that has stored sums. It is a quick guide
  // to when to look: a step's edges may be off by a sweep.
  void switch_wait(Period period, Milliseconds step,
                   const std::function<void(Period, double ticks_per_second)>& visit);

  // Every sample that is left of detail counters and gauges, each port's in the order of time.
  // Ports take turns, an hour at a time.
  void slow_samples(const SlowQuery& query, const SlowSampleVisitor& visit);
  // Gives parts in no particular order, for the visitor to add up. Each lies within the same
  // multiple of `step` as its time, unless only wider rollups are left. Whole hours and days are
  // quickest. This visitor runs within a transaction, and must not block.
  Coverage slow_parts(const SlowQuery& query, Milliseconds step, const SlowPartVisitor& visit);
  // Before this time, slow_samples() has nothing left.
  Time slow_samples_since();
  // Before this time, an earlier release had purged detail counters, though not other errors.
  Time details_lost_until();

  // By subject, then oldest first.
  std::vector<PropertySpan> properties(Property property, const PropertyFilter& filter = {});

  // Checks every checksum and SQLite's own structure, and adds what fails to damage(). Returns a
  // sentence on whatever could not be checked.
  std::vector<std::string> verify();

  Database& database() { return database_; }

 private:
  Database database_;
  ReadObserver observer_;
};

}  // namespace perfmgr::storage
