#include "perfmgr/history/meter.h"

#include <algorithm>

#include "perfmgr/history/rate_splitter.h"
#include "perfmgr/history/unrecorded.h"
#include "storage/reader.h"

namespace perfmgr::history {

Meter::Meter(const Groups& groups, std::span<const size_t> chosen, CounterSet counters)
    : scope_(groups.scope()),
      counters_(counters),
      no_usage_(groups.per() == Per::Link ? Usage::of_link() : Usage()) {
  const bool scaled = !(counters & kLoadCounters).empty();
  for (uint32_t line = 0; line < chosen.size(); ++line) {
    const std::span<const uint32_t> members = groups.members(chosen[line]);
    for (size_t i = 0; i < members.size(); ++i) {
      const auto add = [&](uint32_t position) {
        const bool plain = (!scaled || scope_.rates(position).empty()) &&
                           scope_.tenure(position) == Periods::everything();
        ports_.push_back({position, line, groups.counters_of(i, counters), position != members[i],
                          plain ? std::optional(scope_.scale(position, scope_.port(position).rate))
                                : std::nullopt});
      };
      std::ranges::for_each(scope_.predecessors(members[i]), add);
      add(members[i]);
    }
  }
}

std::vector<PortKey> Meter::keys() const {
  std::vector<PortKey> keys;
  keys.reserve(ports_.size());
  for (const ReadPort& port : ports_) keys.push_back(scope_.keys()[port.position]);
  return keys;
}

void Meter::totals(Period period, const std::function<void(size_t, const Usage&)>& visit) const {
  const storage::Totals totals = scope_.source().reader().totals({keys(), period, counters_});
  scope_.source().note(totals.coverage, period);
  add_up(period, longest_interval(scope_.source(), period), totals.ports, visit);
}

void Meter::steps(Period period, Milliseconds step,
                  const std::function<void(size_t, Period, const Usage&)>& visit) const {
  const std::optional<Milliseconds> interval = longest_interval(scope_.source(), period);
  const storage::Coverage coverage = scope_.source().reader().summaries(
      {keys(), period, counters_}, step, [&](Period bucket, std::span<const Summary> summaries) {
        add_up(bucket, interval, summaries,
               [&](size_t line, const Usage& usage) { visit(line, bucket, usage); });
      });
  scope_.source().note(coverage, period);
}

void Meter::slow_parts(Period period, Milliseconds step, std::span<const SlowSeries> series,
                       const storage::SlowPartVisitor& visit) const {
  std::vector<SlowPort> ports;
  for (const PortKey key : keys()) {
    const ReadPort& port = ports_[ports.size()];
    ports.push_back({key, port.line, scope_.tenure(port.position)});
  }
  read_slow_parts(scope_.source(), ports, period, step, series, visit);
}

void Meter::add_up(Period period, std::optional<Milliseconds> interval,
                   std::span<const Summary> summaries,
                   const std::function<void(size_t, const Usage&)>& visit) const {
  // A sample belongs to the period in which it ends, so either edge can be short of one.
  const Milliseconds expected = interval ? period.length() - 2 * *interval : Milliseconds();
  RateSplitter splitter(scope_, counters_);
  std::vector<uint32_t> owners;  // of what the splitter has, as indexes of ports_
  for (uint32_t i = 0; i < ports_.size(); ++i) {
    if (ports_[i].scale || summaries[i].covered == Milliseconds()) continue;
    for (const Period part : scope_.tenure(ports_[i].position).within(period)) {
      splitter.add(ports_[i].position, part, part == period ? &summaries[i] : nullptr);
      owners.push_back(i);
    }
  }
  splitter.read();

  Usage usage = no_usage_;
  std::vector<Stretch> stretches;  // of a member and its predecessors
  for (size_t i = 0, split = 0; i < ports_.size(); ++i) {
    const ReadPort& port = ports_[i];
    if (port.scale && summaries[i].covered > Milliseconds()) {
      stretches.push_back({summaries[i], *port.scale});
    }
    for (; split < owners.size() && owners[split] == i; ++split) {
      const auto [stretch, blurred] = splitter.result(split);
      if (stretch.summary.covered > Milliseconds()) stretches.push_back(stretch);
      if (blurred) usage.blur();
    }
    if (port.predecessor) continue;
    if (!stretches.empty()) {
      usage.add(stretches, port.counters, expected);
    } else if (interval && scope_.port(port.position).up() &&
               !scope_.tenure(port.position).within(period).empty()) {
      usage.add_silent_port();
    }
    stretches.clear();
    if (i + 1 < ports_.size() && ports_[i + 1].line == port.line) continue;
    visit(port.line, usage);
    usage = no_usage_;
  }
}

void measure(const Groups& groups, std::span<const size_t> chosen, CounterSet counters,
             Period period, const UsageVisitor& visit) {
  Meter(groups, chosen, counters).totals(period, [&](size_t line, const Usage& usage) {
    visit(chosen[line], usage);
  });
}

}  // namespace perfmgr::history
