#include "perfmgr/history/rate_splitter.h"

#include <algorithm>

#include "storage/reader.h"

namespace perfmgr::history {
namespace {

using Spans = std::span<const RateSpan>;

Spans::iterator span_at(Spans spans, Time time) {
  return std::ranges::upper_bound(spans, time, {}, &RateSpan::until);
}

}  // namespace

void RateSplitter::add(uint32_t position, Period period, const Summary* known) {
  if (!known) {
    const storage::SampleQuery query{{scope_.keys()[position]}, period, counters_};
    known = &wholes_.emplace_back(scope_.source().reader().totals(query).ports[0]);
  }
  Split& split = splits_.emplace_back(Split{position, known, period, scope_.port(position).rate});
  const Spans spans = scope_.rates(position);
  if (spans.empty() || (counters_ & kLoadCounters).empty()) return;
  const auto first = span_at(spans, period.since);
  const auto end = span_at(spans, period.until - Milliseconds(1)) + 1;
  split.fastest = first->rate;
  for (const RateSpan& span : Spans(first, end)) {
    if (span.rate != split.fastest &&
        span.rate.data_bytes_per_second() > split.fastest.data_bytes_per_second()) {
      split.fastest = span.rate;
    }
  }

  split.first_load = loads_.size();
  std::optional<LinkRate> summed;  // the rate of the last load, if that is a sum of stored ones
  for (auto span = first; span != end; ++span) {
    const Period own{span == spans.begin() ? Time() : span[-1].until, span->until};
    if (span->rate == split.fastest || own.since == own.until) continue;
    const bool stored = span->load && overlap(own, period) == own;
    if (!stored || summed != span->rate) loads_.push_back({{}, scope_.scale(position, span->rate)});
    summed = stored ? std::optional(span->rate) : std::nullopt;
    if (stored) {
      loads_.back().load.add(in_counters(*span->load));
    } else {
      const Period part = overlap(own, period);
      wanted_[{part.since, part.until}].push_back(
          {uint32_t(splits_.size() - 1), uint32_t(loads_.size() - 1)});
    }
  }
  split.end_load = loads_.size();
}

storage::LoadSum RateSplitter::in_counters(storage::LoadSum load) const {
  if (!counters_.has(Counter::XmitWait)) load.wait_ticks = 0;
  if (!counters_.has(Counter::XmitBytes)) load.peaks[0] = 0;
  if (!counters_.has(Counter::RcvBytes)) load.peaks[1] = 0;
  return load;
}

void RateSplitter::read() {
  for (const auto& [edges, wanted] : wanted_) {
    storage::SampleQuery query{{}, {edges.first, edges.second}, counters_ & kLoadCounters};
    for (const Wanted& each : wanted) {
      query.ports.push_back(scope_.keys()[splits_[each.split].position]);
    }
    const storage::Totals totals = scope_.source().reader().totals(query);
    const Period read = totals.coverage.period;
    for (size_t i = 0; i < wanted.size(); ++i) {
      Split& split = splits_[wanted[i].split];
      loads_[wanted[i].load].load = storage::LoadSum::of(totals.ports[i]);
      // The whole reaches beyond its own edges in the same way.
      const bool beyond = (read.since < edges.first && edges.first != split.period.since) ||
                          (read.until > edges.second && edges.second != split.period.until);
      split.blurred |= beyond && totals.ports[i].covered > Milliseconds();
    }
  }
  for (Split& split : splits_) {
    const auto loads =
        std::span(loads_).subspan(split.first_load, split.end_load - split.first_load);
    const auto end = std::remove_if(loads.begin(), loads.end(), [](const ScaledLoad& each) {
      return each.load.covered == Milliseconds();
    });
    split.end_load -= loads.end() - end;
    storage::LoadSum sum;
    std::for_each(loads.begin(), end, [&](const ScaledLoad& each) { sum.add(each.load); });
    // Stored loads outlast samples that are damaged or have expired.
    split.blurred |=
        sum.covered > split.whole->covered || sum.wait_ticks > split.whole->sums[Counter::XmitWait];
  }
}

RateSplitter::Result RateSplitter::result(size_t number) const {
  const Split& split = splits_[number];
  if (split.blurred) {
    const Time middle = split.period.since + split.period.length() / 2;
    const LinkRate rate = span_at(scope_.rates(split.position), middle)->rate;
    return {{*split.whole, scope_.scale(split.position, rate)}, true};
  }
  return {{*split.whole, scope_.scale(split.position, split.fastest),
           std::span(loads_).subspan(split.first_load, split.end_load - split.first_load)},
          false};
}

}  // namespace perfmgr::history
