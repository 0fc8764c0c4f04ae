#include "perfmgr/metrics/detail_totals.h"

#include <algorithm>
#include <map>

namespace perfmgr::metrics {

void DetailTotals::add(std::span<const DetailSample> samples) {
  const auto key_of = [](const Entry& entry) { return std::pair(entry.counter, entry.port); };
  std::map<std::pair<Counter, PortKey>, Entry> fresh;
  for (const DetailSample& sample : samples) {
    const Entry first{sample.counter, sample.port};
    const auto found = std::ranges::lower_bound(entries_, key_of(first), {}, key_of);
    const bool known = found != entries_.end() && key_of(*found) == key_of(first);
    // A rate of 0 must be told from one that is not known.
    const bool of_rate =
        sample.counter >= Counter::RcvBits && sample.counter <= Counter::PhySymbolErrors;
    if (!known && !of_rate && sample.delta == 0 && !sample.cleared && !sample.saturated) continue;
    Entry& entry = known ? *found : fresh.try_emplace(key_of(first), first).first->second;
    entry.total += sample.delta;
    entry.stuck = sample.saturated;
  }
  const ptrdiff_t old_size = std::ssize(entries_);
  for (const auto& [key, entry] : fresh) entries_.push_back(entry);
  std::ranges::inplace_merge(entries_, entries_.begin() + old_size, {}, key_of);
}

}  // namespace perfmgr::metrics
