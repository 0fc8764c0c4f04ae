#include "perfmgr/sim/counter_bank.h"

namespace perfmgr::sim {
namespace {

using enum Counter;

// Signed conversions are single instructions.
uint64_t whole(double value) { return uint64_t(int64_t(value)); }

}  // namespace

unsigned narrow_bits(Counter counter) {
  if (counter >= UnicastXmitPackets && counter <= MulticastRcvPackets) return 0;
  if (counter <= RcvPackets || counter == XmitWait) return 32;
  if (counter >= FecCorrectedBlocks && counter <= XmitTimeCongested) return 32;
  if (counter == LocalLinkIntegrityErrors || counter == ExcessiveBufferOverruns) return 4;
  constexpr CounterSet kBytes{LinkErrorRecoveries, LinkDowned, XmitConstraintErrors,
                              RcvConstraintErrors};
  return kBytes.has(counter) ? 8 : 16;
}

CounterBank::Direction CounterBank::Direction::after(double progress, const Passage& next) const {
  const auto unicasts = int64_t(pace.unicast * progress);
  const uint64_t multicasts = whole(pace.multicast * progress);
  return {.words = words + whole(double(unicasts) * pace.words_per_packet) + multicasts * kMadWords,
          .unicast = unicast + unicasts,
          .multicast = multicast + multicasts,
          .pace = next};
}

void CounterBank::grow_to(size_t sockets) {
  meters_.resize(sockets);
  adjustments_.resize(sockets);
}

void CounterBank::set_pace(Index socket, const Passage& out, const Passage& in, double wait_ticks) {
  Meter& meter = meters_[socket];
  meter.out = meter.out.after(progress_, out);
  meter.in = meter.in.after(progress_, in);
  meter.wait += whole(meter.wait_pace * progress_);
  meter.wait_pace = wait_ticks;
}

CounterBank::Adjustment& CounterBank::adjustment(Index socket) {
  if (!adjustments_[socket]) adjustments_[socket] = std::make_unique<Adjustment>();
  return *adjustments_[socket];
}

void CounterBank::add(Index socket, Counter counter, uint64_t count) {
  if (counter == XmitWait) {
    meters_[socket].wait += count;
  } else if (count != 0) {
    adjustment(socket).added[index(counter)] += count;
  }
}

void CounterBank::fill(Index socket, Counter counter, bool wide, uint64_t room) {
  const uint64_t ceiling = wide ? UINT64_MAX : (uint64_t{1} << narrow_bits(counter)) - 1;
  const uint64_t shown = since_cleared(socket, counter);
  if (room > ceiling || shown >= ceiling - room) return;
  add(socket, counter, ceiling - room - shown);
  if (wide && room < UINT64_MAX / 2) adjustment(socket).near_64_bits.add(counter);
}

void CounterBank::clear(Index socket, Counter counter) {
  const uint64_t now = total(socket, counter);
  if (now == 0 && !adjustments_[socket]) return;
  Adjustment& adjusted = adjustment(socket);
  adjusted.cleared[index(counter)] = now;
  if (kSweptCounters.has(counter)) {
    adjusted.near_64_bits = adjusted.near_64_bits - CounterSet{counter};
  }
}

void CounterBank::add_past_traffic(Index socket, uint64_t packets_out, uint64_t packets_in) {
  constexpr uint64_t kUsualWords = 600;
  Meter& meter = meters_[socket];
  meter.out.unicast += packets_out;
  meter.out.words += packets_out * kUsualWords;
  meter.in.unicast += packets_in;
  meter.in.words += packets_in * kUsualWords;
}

void CounterBank::restore(Index socket, const Tally& tally) {
  Counts stored = totals(socket);
  for (const Counter counter : tally.present) stored[counter] = tally.values[counter];
  meters_[socket] = {.out = {stored[XmitBytes], stored[XmitPackets] - stored[MulticastXmitPackets],
                             stored[MulticastXmitPackets]},
                     .in = {stored[RcvBytes], stored[RcvPackets] - stored[MulticastRcvPackets],
                            stored[MulticastRcvPackets]},
                     .corrections = meters_[socket].corrections};
  adjustments_[socket].reset();
  const Counts metered = totals(socket);
  for (const Counter counter : tally.present | kErrorCounters | CounterSet{XmitWait}) {
    add(socket, counter, stored[counter] - metered[counter]);
    if (stored[counter] > UINT64_MAX / 2) adjustment(socket).near_64_bits.add(counter);
  }
}

Counts CounterBank::totals(Index socket) const {
  const Meter& meter = meters_[socket];
  const Direction out = meter.out.after(progress_);
  const Direction in = meter.in.after(progress_);
  Counts counts{{out.words, in.words, out.unicast + out.multicast, in.unicast + in.multicast,
                 out.unicast, in.unicast, out.multicast, in.multicast}};
  counts[XmitWait] = meter.wait + whole(meter.wait_pace * progress_);
  if (const Adjustment* adjusted = adjustments_[socket].get()) {
    for (size_t i = 0; i < kSweptCount; ++i) counts.values[i] += adjusted->added[i];
  }
  return counts;
}

uint64_t CounterBank::total(Index socket, Counter counter) const {
  if (kSweptCounters.has(counter)) return totals(socket)[counter];
  const uint64_t added = adjustments_[socket] ? adjustments_[socket]->added[index(counter)] : 0;
  // All traffic is on the first lane, and a healthy link corrects blocks all day.
  if (counter == Vl0XmitWait) return added + totals(socket)[XmitWait];
  if (counter == FecCorrectedBlocks) {
    const Meter& meter = meters_[socket];
    return added + (meter.in.after(progress_).unicast >> 20) + whole(meter.corrections * age_);
  }
  return added;
}

Counts CounterBank::since_cleared(Index socket, const Counts& totals) const {
  Counts counts = totals;
  if (const Adjustment* adjusted = adjustments_[socket].get()) {
    for (size_t i = 0; i < kSweptCount; ++i) counts.values[i] -= adjusted->cleared[i];
    for (const Counter counter : adjusted->near_64_bits) {
      if (counts[counter] < UINT64_MAX / 2) counts[counter] = UINT64_MAX;
    }
  }
  return counts;
}

uint64_t CounterBank::since_cleared(Index socket, Counter counter) const {
  if (kSweptCounters.has(counter)) return since_cleared(socket, totals(socket))[counter];
  const Adjustment* adjusted = adjustments_[socket].get();
  return total(socket, counter) - (adjusted ? adjusted->cleared[index(counter)] : 0);
}

}  // namespace perfmgr::sim
