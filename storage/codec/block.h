#pragma once

#include <bitset>
#include <cstdint>

// Ports are numbered as they are first seen, with a link's ends at an even number and the one after
// it. Runs of these numbers are blocks, and each stored blob is about one block.
namespace perfmgr::storage {

using PortId = uint32_t;
using BlockId = uint32_t;

inline constexpr size_t kBlockPorts = 128;
using SlotSet = std::bitset<kBlockPorts>;

inline constexpr int kBlockBits = 16;
// Above every block of ports. In format 1, slot 0 of its rollups adds up all ports of switches.
inline constexpr BlockId kFabricBlock = (1U << kBlockBits) - 1;

constexpr BlockId block_of(PortId port) { return port / kBlockPorts; }
constexpr size_t slot_of(PortId port) { return port % kBlockPorts; }
constexpr PortId port_at(BlockId block, size_t slot) { return PortId(block * kBlockPorts + slot); }

// The row of a block's blob within a frame, segment or bucket.
constexpr int64_t row_id(int64_t group, BlockId block) { return group << kBlockBits | block; }

}  // namespace perfmgr::storage
