#include "perfmgr/history/fabric_sums.h"

#include <algorithm>
#include <numeric>

#include "perfmgr/history/unrecorded.h"
#include "storage/reader.h"

namespace perfmgr::history {
namespace {

// Over longer than this, a sum could exceed 64 bits.
constexpr Milliseconds kLongestPart = std::chrono::hours(1);

// Fewer ports are slow to read over a long time too, but sums would cost them their worst stall.
bool is_worth_it(size_t ports, Period period, CounterSet counters) {
  constexpr size_t kFewestPorts = 4096;
  constexpr double kFewestPortHours = 10'000;
  const double port_hours = double(ports) * seconds_in(period.length()) / 3600;
  return ports >= kFewestPorts ||
         (port_hours >= kFewestPortHours && !counters.has(Counter::XmitWait));
}

void move_mean(double& mean, double value, size_t count) { mean += (value - mean) / double(count); }

}  // namespace

std::optional<FabricSums> FabricSums::of(const Scope& scope, Period period, CounterSet counters) {
  Source& source = scope.source();
  const RunInfo& run = source.status().run;
  if (!is_worth_it(scope.size(), period, counters) || scope.has_selectors() ||
      run.shard.count > 1 || run.mode == Mode::Health) {
    return {};
  }
  FabricSums sums(source);
  for (size_t i = 0; i < scope.size(); ++i) {
    if (!scope.port(i).up()) continue;
    Side& side = sums.sides_[!scope.node(i).is_switch()];
    const LinkScale scale = link_scale(scope.node(i), scope.port(i));
    side.uniform &= scope.rate_changes(i).empty() &&
                    (side.ports == 0 || (scale.bytes_per_second == side.mean.bytes_per_second &&
                                         scale.stall.seconds == side.mean.stall.seconds));
    side.mean.stall.estimate = scale.stall.estimate || (side.ports > 0 && side.mean.stall.estimate);
    ++side.ports;
    move_mean(side.mean.bytes_per_second, scale.bytes_per_second, side.ports);
    move_mean(side.mean.stall.seconds, scale.stall.seconds, side.ports);
    move_mean(side.mean.stall.lost_bytes, scale.stall.lost_bytes, side.ports);
  }
  for (const Node& node : scope.topology().nodes()) {
    const bool left_out = !node.ports.empty() && !scope.find({node.guid, node.ports[0].number});
    if (left_out && sums.sides_[!node.is_switch()].ports > 0) return {};
  }
  sums.silences_ = silences_in(source, period);
  return sums;
}

void FabricSums::read(Period period, Milliseconds step, CounterSet counters,
                      const std::function<Usage&(Period)>& usage_at) const {
  std::array<std::vector<Summary>, 2> parts;
  Period gathered;
  const auto flush = [&] {
    for (size_t i = 0; i < sides_.size(); ++i) {
      if (!parts[i].empty()) add(sides_[i], parts[i], gathered, counters, usage_at(gathered));
      parts[i].clear();
    }
  };
  const Milliseconds part =
      step <= kLongestPart ? step : Milliseconds(std::gcd(step.count(), kLongestPart.count()));
  const storage::Coverage coverage = source_.reader().fabric_summaries(
      period, counters, part, [&](Period bucket, std::span<const Summary> sums) {
        if (bucket.since.time_since_epoch() / step != gathered.since.time_since_epoch() / step) {
          flush();
          gathered.since = bucket.since;
        }
        gathered.until = bucket.until;
        for (size_t i = 0; i < sides_.size(); ++i) {
          if (sides_[i].ports > 0 && sums[i].covered > Milliseconds()) parts[i].push_back(sums[i]);
        }
      });
  flush();
  source_.note(coverage, period);
}

void FabricSums::add(const Side& side, std::span<const Summary> parts, Period period,
                     CounterSet counters, Usage& usage) const {
  std::vector<Stretch> stretches;
  double covered = 0;
  bool gap = false;
  for (const Summary& part : parts) {
    stretches.push_back({part, side.mean});
    covered += seconds_in(part.covered);
    gap |= part.gap;
  }
  // Each port covers the period to within a sample, unless more or fewer answered than are up now.
  const double excess = covered / double(side.ports) - seconds_in(period.length());
  const double interval = seconds_in(source_.status().run.interval);
  const bool fewer = excess < -interval;
  const bool more = excess > interval && !gap;
  usage.add(stretches, counters, Milliseconds(),
            fewer || more ? covered / seconds_in(period.length()) : double(side.ports));
  const auto overlaps = [&](Period silence) { return silence.overlaps(period); };
  if (fewer || std::ranges::any_of(silences_, overlaps)) usage.add_silent_port();
  if (!side.uniform) usage.blur();
}

}  // namespace perfmgr::history
