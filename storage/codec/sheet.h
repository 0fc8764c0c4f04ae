#pragma once

#include <array>
#include <memory>

#include "fabric/counters.h"
#include "storage/codec/blob.h"

// A sheet has a row for some of a block's ports, and columns of 64-bit values that can be read one
// without decoding them all. Frames, rollups and checkpoints are sheets.
namespace perfmgr::storage {

// By slot, with 0 where there is no row.
using SheetColumn = std::array<uint64_t, kBlockPorts>;

// The first columns of every sheet are the swept counters.
namespace column {
inline constexpr size_t kKnownAndGap = kSweptCount;
inline constexpr size_t kClearedAndSaturated = kSweptCount + 1;
inline constexpr size_t kDuration = kSweptCount + 2;
// Frames only.
inline constexpr size_t kTime = kSweptCount + 3;
// Rollups only.
inline constexpr size_t kUnknown = kSweptCount + 3;
inline constexpr size_t kFirstPeak = kSweptCount + 4;
inline constexpr size_t kLimit = 48;
}  // namespace column

// Two sets of counters in one value.
constexpr uint64_t pack(CounterSet low, CounterSet high) {
  return low.bits() | uint64_t{high.bits()} << kSweptCount;
}
constexpr CounterSet low_set(uint64_t packed) { return CounterSet::from_bits(uint32_t(packed)); }
constexpr CounterSet high_set(uint64_t packed) { return low_set(packed >> kSweptCount); }
inline constexpr uint64_t kGapBit = uint64_t{1} << kSweptCount;

// An idle link carries only management packets, which are all this long.
inline constexpr uint64_t kManagementWords = 72;

// This is the sheet's version. Frames are soon replaced, whereas rollups are kept for years.
enum class Packing : uint8_t { Quick = 1, Tight = 2 };

Bytes encode_sheet(const SlotSet& slots, std::span<const SheetColumn> columns,
                   Packing packing = Packing::Quick);

// Can be opened again and again. Throws DamagedBlob.
class SheetReader {
 public:
  void open(ByteView blob);

  const SlotSet& slots() const { return slots_; }
  bool is_zero(size_t number) const { return !(stored_ >> number & 1); }
  // Decodes it when first asked.
  const SheetColumn& column(size_t number) {
    if (!ready_[number]) decode(number);
    return *ready_[number];
  }

 private:
  void decode(size_t number);

  BlobReader blob_;
  Packing packing_ = Packing::Quick;
  SlotSet slots_;
  std::vector<uint8_t> rows_;
  uint64_t stored_ = 0;
  std::array<uint64_t, column::kLimit> seeds_{};
  std::array<ByteView, column::kLimit> sections_;
  std::array<const SheetColumn*, column::kLimit> ready_{};
  std::array<std::unique_ptr<SheetColumn>, column::kLimit> decoded_;
};

}  // namespace perfmgr::storage
