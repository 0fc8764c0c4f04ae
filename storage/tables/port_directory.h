#pragma once

#include <unordered_map>
#include <vector>

#include "fabric/topology.h"
#include "storage/codec/summary_grid.h"
#include "storage/database.h"

// The table `ports`, which numbers them.
namespace perfmgr::storage {

class PortDirectory {
 public:
  struct Entry {
    PortKey port;
    bool used = false;  // a number is skipped to keep the next link's ends together
  };

  explicit PortDirectory(Database& database);

  // By number.
  std::span<const Entry> entries() const { return entries_; }
  std::span<const Entry> block(BlockId block) const;
  BlockId block_count() const { return block_of(PortId(entries_.size() + kBlockPorts - 1)); }

  // Numbers the port, and its far end beside it, if it is new. It is quickest in the order of
  // their numbers.
  PortId number(Database& database, PortKey port, const Topology& topology);
  std::optional<PortId> find(PortKey port) const {
    const auto found = numbers_.find(port);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }
  // Goes back to an earlier size, after a rollback.
  void truncate(size_t size);

 private:
  void append(Database& database, PortKey port, const Topology& topology);

  std::vector<Entry> entries_;
  std::unordered_map<PortKey, PortId> numbers_;
  PortId expected_ = 0;
};

// Some ports of one block, and where each is wanted.
struct BlockChoice {
  BlockId block = 0;
  SlotSet slots;
  std::vector<Target> targets;  // in the order of slots

  std::span<const Target> targets_of(size_t slot) const;
};

// In the order of blocks.
using PortChoice = std::vector<BlockChoice>;

// From each port's number and cell.
PortChoice choose_numbers(std::vector<std::pair<PortId, uint32_t>> cells);
// The cells are positions in `ports`. Those never recorded are left out.
PortChoice choose_ports(Database& database, std::span<const PortKey> ports);

}  // namespace perfmgr::storage
