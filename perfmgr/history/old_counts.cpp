#include "perfmgr/history/old_counts.h"

#include "storage/reader.h"

namespace perfmgr::history {

std::vector<OldCount> old_counts(Source& source, std::span<const PortKey> ports,
                                 CounterSet counters) {
  const Ledger ledger = source.reader().ledger(ports);
  const storage::Totals grown =
      source.reader().totals({{ports.begin(), ports.end()}, Period::everything(), counters});
  std::vector<OldCount> found;
  for (size_t i = 0; i < ports.size(); ++i) {
    const Tally* tally = ledger.find(ports[i]);
    if (!tally) continue;
    for (const Counter counter : (counters & tally->present)) {
      const uint64_t total = tally->totals[counter], growth = grown.ports[i].sums[counter];
      if (total <= growth) continue;
      const uint64_t count = total - growth;
      found.push_back(
          {i, counter, count, tally->stuck().has(counter) && count == tally->values[counter]});
    }
  }
  return found;
}

}  // namespace perfmgr::history
