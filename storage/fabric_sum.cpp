#include "storage/fabric_sum.h"

#include <algorithm>

namespace perfmgr::storage {

void FabricSum::Amounts::add(const Amounts& other, double factor) {
  for (size_t i = 0; i < kSweptCount; ++i) counts[i] += factor * other.counts[i];
  port_seconds += factor * other.port_seconds;
  capacity_bytes += factor * other.capacity_bytes;
  stalled_seconds += factor * other.stalled_seconds;
  lost_bytes += factor * other.lost_bytes;
}

FabricSum::Amounts FabricSum::within_sweeps() const {
  Amounts within = amounts;
  for (size_t i = 0; i < kSweptCount; ++i) within.counts[i] = double(totals[i]);
  if (unmatched_misses != 0) within.add(backlog, -1);
  return within;
}

void FabricSum::add(const FabricSum& other) {
  sweeps += other.sweeps;
  seconds += other.seconds;
  for (size_t i = 0; i < kSweptCount; ++i) totals[i] += other.totals[i];
  amounts.add(other.amounts);
  backlog.add(other.backlog);
  unmatched_misses += other.unmatched_misses;
  peak_utilisation = std::max(peak_utilisation, other.peak_utilisation);
  peak_stall = std::max(peak_stall, other.peak_stall);
  known |= other.known;
  unknown |= other.unknown;
  cleared |= other.cleared;
  saturated |= other.saturated;
  missed |= other.missed;
  gap |= other.gap;
  unknown_rate |= other.unknown_rate;
  stall_estimated |= other.stall_estimated;
}

}  // namespace perfmgr::storage
