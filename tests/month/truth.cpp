#include "tests/month/truth.h"

namespace perfmgr::test {

Truth::Truth(const Topology& topology, size_t moments) {
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) {
      if (port.far_end) ports_.push_back({node.guid, port.number});
    }
  }
  audits_.assign(moments, std::vector<sim::Audit>(ports_.size()));
}

void Truth::note(Time now, const sim::Fabric& fabric) {
  std::vector<sim::Audit>& audits = audits_.at(times_.size());
  for (size_t i = 0; i < ports_.size(); ++i) audits[i] = fabric.last_read(ports_[i]);
  times_.push_back(now);
}

Truth::Verdict Truth::judge(storage::Reader& reader) const {
  Verdict verdict;
  for (size_t from = 0; from + 2 < times_.size(); ++from) {
    judge(reader, from, from + 1, verdict);
    judge(reader, from, times_.size() - 1, verdict);
  }
  return verdict;
}

void Truth::judge(storage::Reader& reader, size_t from, size_t to, Verdict& verdict) const {
  const Period period{times_[from], times_[to]};
  const storage::Totals totals = reader.totals({ports_, period});
  if (totals.coverage.period != period) return;
  ++verdict.periods[totals.coverage.resolution];
  for (size_t i = 0; i < ports_.size(); ++i) {
    const Summary& stored = totals.ports[i];
    const sim::Audit& before = audits_[from][i];
    for (const Counter counter : before.present) {
      const uint64_t counted = audits_[to][i].totals[counter] - before.totals[counter];
      const bool flagged = (stored.cleared | stored.saturated).has(counter);
      if (stored.sums[counter] == counted) {
        ++verdict.exact;
      } else {
        ++(flagged && stored.sums[counter] < counted ? verdict.lower_bounds : verdict.wrong);
      }
    }
  }
}

}  // namespace perfmgr::test
