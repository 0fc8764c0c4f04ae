#include "storage/samples/sweep_adder.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace perfmgr::storage {
namespace {

// Sums of these must not meet by chance, as sums of neighbouring GUIDs would.
uint64_t hash_of(PortKey port) {
  uint64_t hash = static_cast<uint64_t>(port.node) + 0x9e3779b97f4a7c15 * (port.number + 1U);
  for (int round = 0; round < 2; ++round) hash = (hash ^ hash >> 31) * 0xbf58476d1ce4e5b9;
  return hash ^ hash >> 31;
}

// The time since the sweep before: the mean of the samples that reach back to it, or else the
// least.
double seconds_covered(std::span<const Sample> samples) {
  Milliseconds sum{}, least = Milliseconds::max();
  size_t count = 0;
  for (const Sample& sample : samples) {
    least = std::min(least, sample.duration);
    if (sample.gap) continue;
    sum += sample.duration;
    ++count;
  }
  return count > 0 ? seconds_in(sum) / double(count) : seconds_in(least);
}

void add_load(const Sample& sample, const LinkScale& scale, double share,
              FabricSum::Amounts& amounts) {
  const double seconds = share * seconds_in(sample.duration);
  const double ticks = share * double(sample.deltas[Counter::XmitWait]);
  amounts.port_seconds += seconds;
  amounts.capacity_bytes += scale.bytes_per_second * seconds;
  amounts.stalled_seconds += scale.stalled_seconds(ticks);
  amounts.lost_bytes += scale.lost_bytes(ticks);
}

void add_sample(const Sample& sample, const LinkScale& scale, FabricSum& sum) {
  using enum Counter;
  for (size_t i = 0; i < kSweptCount; ++i) sum.totals[i] += sample.deltas.values[i];
  add_load(sample, scale, 1, sum.amounts);
  sum.known |= sample.known;
  sum.unknown |= kSweptCounters - sample.known - sample.saturated;
  sum.cleared |= sample.cleared;
  sum.saturated |= sample.saturated;
  sum.gap |= sample.gap;
  sum.unknown_rate |= !scale.known();
  if (!scale.known()) return;
  const double per_second = 1 / seconds_in(sample.duration);
  const auto words = double(std::max(sample.deltas[XmitBytes], sample.deltas[RcvBytes]));
  const auto ticks = double(sample.deltas[XmitWait]);
  sum.peak_utilisation = std::max(sum.peak_utilisation, scale.utilisation(words * per_second));
  sum.peak_stall = std::max(sum.peak_stall, scale.stalled_seconds(ticks * per_second));
  sum.stall_estimated |= scale.stall.estimate && ticks > 0;
}

void add_backlog(const Sample& sample, const LinkScale& scale, FabricSum& sum, double seconds) {
  const double spanned = seconds_in(sample.duration) / seconds;
  const auto missed_sweeps = std::llround(spanned) - 1;
  if (missed_sweeps <= 0) return;
  sum.unmatched_misses -= uint64_t(missed_sweeps) * hash_of(sample.port);
  const double share = 1 - 1 / spanned;
  add_load(sample, scale, share, sum.backlog);
  for (size_t i = 0; i < kSweptCount; ++i) {
    sum.backlog.counts[i] += share * double(sample.deltas.values[i]);
  }
}

}  // namespace

SweepAdder::Link SweepAdder::look_up(PortKey key) const {
  const Node* node = topology_->node(key.node);
  const Port* port = node ? node->port(key.number) : nullptr;
  if (!port) return {key, node ? node->type : NodeType::Adapter};
  return {key, node->type, port->up(), link_scale(*node, *port)};
}

void SweepAdder::set_topology(std::shared_ptr<const Topology> topology) {
  topology_ = std::move(topology);
  links_.clear();
  hashes_of_up_ports_ = {};
  for (const Node& node : topology_->nodes()) {
    for (const Port& port : node.ports) {
      if (port.up()) hashes_of_up_ports_[size_t(node.type)] += hash_of({node.guid, port.number});
    }
  }
}

FabricSums SweepAdder::add_up(const SweepRecord& record) {
  if (record.topology != topology_) set_topology(record.topology);
  const double seconds = seconds_covered(record.samples);
  FabricSums sums;
  auto missing = hashes_of_up_ports_;
  // A port that has just been read for the first time cannot have a sample yet.
  std::unordered_set<PortKey> first_read;
  for (const Baseline& baseline : record.baselines) first_read.insert(baseline.port);

  links_.resize(record.samples.size());
  for (size_t i = 0; i < links_.size(); ++i) {
    const Sample& sample = record.samples[i];
    Link& link = links_[i];
    if (link.port != sample.port) link = look_up(sample.port);
    FabricSum& sum = sums[size_t(link.type)];
    add_sample(sample, link.scale, sum);
    if (sample.gap) add_backlog(sample, link.scale, sum, seconds);
    if (link.up) missing[size_t(link.type)] -= hash_of(sample.port);
    if (!first_read.empty()) first_read.erase(sample.port);
  }
  for (const PortKey port : first_read) {
    if (const Link link = look_up(port); link.up) missing[size_t(link.type)] -= hash_of(port);
  }
  for (size_t type = 0; type < sums.size(); ++type) {
    FabricSum& sum = sums[type];
    sum.missed = missing[type] != 0;
    sum.unmatched_misses += missing[type];
    if (!sum.missed && sum.amounts.port_seconds == 0) continue;
    sum.sweeps = 1;
    sum.seconds = seconds;
  }
  return sums;
}

}  // namespace perfmgr::storage
