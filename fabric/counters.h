#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace perfmgr {

// The order is part of the stored format.
enum class Counter : uint8_t {
  // Read in every sweep.
  XmitBytes,
  RcvBytes,
  XmitPackets,
  RcvPackets,
  UnicastXmitPackets,
  UnicastRcvPackets,
  MulticastXmitPackets,
  MulticastRcvPackets,
  SymbolErrors,
  LinkErrorRecoveries,
  LinkDowned,
  RcvErrors,
  RcvRemotePhysicalErrors,
  RcvSwitchRelayErrors,
  XmitDiscards,
  XmitConstraintErrors,
  RcvConstraintErrors,
  LocalLinkIntegrityErrors,
  ExcessiveBufferOverruns,
  Vl15Dropped,
  Qp1Dropped,
  XmitWait,
  // Details, read off the fast path.
  RcvLocalPhysicalErrors,
  RcvMalformedPackets,
  RcvBufferOverruns,
  RcvDlidMappingErrors,
  RcvVlMappingErrors,
  RcvLoopingErrors,
  InactiveDiscards,
  NeighbourMtuDiscards,
  SwitchLifetimeDiscards,
  HeadOfQueueDiscards,
  FecCorrectedBlocks,
  FecUncorrectableBlocks,
  RcvFecn,
  RcvBecn,
  XmitTimeCongested,
  Vl0XmitWait,
  Vl15XmitWait = Vl0XmitWait + 15,
  // Of the physical layer, from NVIDIA's registers. A rate is errors divided by RcvBits.
  RcvBits,
  RawBitErrors,        // before FEC
  EffectiveBitErrors,  // left after FEC
  PhySymbolErrors,     // left after retransmission too
  RcvCodewords,        // these three only on links that retransmit
  RejectedCodewords,
  ResentCodewords,
  FecBlocksWith0Errors,  // where a device counts a range together, under the highest of that
  FecBlocksWith15Errors = FecBlocksWith0Errors + 15,
  // A new one goes here, with a row in counter_table.h.
  End,
};

constexpr size_t index(Counter counter) { return static_cast<size_t>(counter); }
inline constexpr size_t kSweptCount = index(Counter::XmitWait) + 1;
inline constexpr size_t kCounterCount = index(Counter::End);
// The counters before this one come from PerfMgt.
inline constexpr size_t kPerfMgtCount = index(Counter::RcvBits);

// A value for each swept counter, in the hardware's units: data is in 4-byte words.
struct Counts {
  std::array<uint64_t, kSweptCount> values{};

  constexpr uint64_t& operator[](Counter counter) { return values[index(counter)]; }
  constexpr uint64_t operator[](Counter counter) const { return values[index(counter)]; }
  bool operator==(const Counts&) const = default;
};

// A set of swept counters.
class CounterSet {
 public:
  struct Iterator {
    uint32_t rest;
    constexpr Counter operator*() const { return static_cast<Counter>(std::countr_zero(rest)); }
    constexpr void operator++() { rest &= rest - 1; }
    bool operator==(const Iterator&) const = default;
  };

  constexpr CounterSet() = default;
  constexpr CounterSet(std::initializer_list<Counter> counters) {
    for (const Counter counter : counters) add(counter);
  }
  static constexpr CounterSet from_bits(uint32_t bits) {
    CounterSet set;
    set.bits_ = bits & ((1U << kSweptCount) - 1);
    return set;
  }
  static constexpr CounterSet range(Counter first, Counter last) {
    return from_bits((2U << index(last)) - (1U << index(first)));
  }

  constexpr uint32_t bits() const { return bits_; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool has(Counter counter) const {
    return index(counter) < kSweptCount && (bits_ >> index(counter) & 1);
  }
  constexpr void add(Counter counter) { bits_ |= 1U << index(counter); }
  constexpr CounterSet operator|(CounterSet other) const { return from_bits(bits_ | other.bits_); }
  constexpr CounterSet operator&(CounterSet other) const { return from_bits(bits_ & other.bits_); }
  constexpr CounterSet operator-(CounterSet other) const { return from_bits(bits_ & ~other.bits_); }
  constexpr CounterSet& operator|=(CounterSet other) { return *this = *this | other; }
  constexpr Iterator begin() const { return {bits_}; }
  constexpr Iterator end() const { return {0}; }
  bool operator==(const CounterSet&) const = default;

 private:
  uint32_t bits_ = 0;
};

inline constexpr auto kSweptCounters = CounterSet::range(Counter::XmitBytes, Counter::XmitWait);
inline constexpr auto kTrafficCounters =
    CounterSet::range(Counter::XmitBytes, Counter::MulticastRcvPackets);
inline constexpr auto kErrorCounters =
    CounterSet::range(Counter::SymbolErrors, Counter::Qp1Dropped);

enum class CounterKind : uint8_t { Traffic, Error, Congestion };
enum class CounterUnit : uint8_t { Words, Packets, Events, Ticks };

// Words are stored, and bytes are shown.
inline constexpr uint64_t kBytesPerWord = 4;

// Attribute IDs of the PerfMgt class.
enum class PmaAttribute : uint16_t {
  None = 0,
  ClassPortInfo = 0x01,
  PortSamplesControl = 0x10,
  PortCounters = 0x12,
  PortRcvErrorDetails = 0x15,
  PortXmitDiscardDetails = 0x16,
  PortVlXmitWaitCounters = 0x1C,
  PortCountersExtended = 0x1D,
  PortExtendedSpeedsCounters = 0x1F,
  PortRcvConCtrl = 0x31,
  PortXmitConCtrl = 0x34,
};

struct WireField {
  PmaAttribute attribute = PmaAttribute::None;
  uint16_t first_bit = 0;  // from the start of the attribute, most significant bit first
  uint8_t bits = 0;
  uint8_t clear_bit = 0;  // in perfquery's reset mask, where 16 and up are CounterSelect2

  // Counters stick here; they never wrap.
  constexpr uint64_t ceiling() const { return bits < 64 ? (uint64_t{1} << bits) - 1 : UINT64_MAX; }
};

struct CounterInfo {
  std::string_view name;
  std::string_view iba_name;
  CounterKind kind;
  CounterUnit unit;
  WireField narrow;  // PortCounters, or the attribute of a detail
  WireField wide;    // PortCountersExtended
  std::string_view metric;
};

// fabric/counter_table.h has the table itself, for code that needs it at compile time.
const CounterInfo& info(Counter counter);

// By its name or IBA name, in any case.
std::optional<Counter> find_counter(std::string_view name);

// As find_counter, but throws UsageError with the nearest name.
Counter parse_counter(std::string_view name);

}  // namespace perfmgr
