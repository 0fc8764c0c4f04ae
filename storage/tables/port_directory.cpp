#include "storage/tables/port_directory.h"

#include <algorithm>

#include "storage/tables/state_table.h"

namespace perfmgr::storage {
namespace {

constexpr size_t kMostPorts = kFabricBlock * kBlockPorts;
// Looking one port up costs as much as passing this many.
constexpr size_t kLookupCost = 5;

using Cells = std::vector<std::pair<PortId, uint32_t>>;

Cells look_up_each(Database& database, std::span<const PortKey> ports) {
  Cells cells;
  Statement row(database, "SELECT id FROM ports WHERE node_guid = ? AND port = ?");
  for (uint32_t cell = 0; cell < ports.size(); ++cell) {
    if (row.bind(ports[cell].node, ports[cell].number).step())
      cells.emplace_back(row.integer(0), cell);
  }
  return cells;
}

// Walks the table and the ports together, in the table's order.
Cells look_up_many(Database& database, std::span<const PortKey> ports) {
  using Key = std::pair<int64_t, int64_t>;
  std::vector<std::pair<Key, uint32_t>> wanted;
  wanted.reserve(ports.size());
  for (const PortKey port : ports)
    wanted.emplace_back(Key(raw(port.node), port.number), wanted.size());
  std::ranges::stable_sort(wanted, {}, [](const auto& entry) { return entry.first; });
  Cells cells;
  auto next = wanted.begin();
  Statement rows = database.query("SELECT node_guid, id << 8 | port FROM ports ORDER BY 1, port");
  while (next != wanted.end() && rows.step()) {
    const int64_t both = rows.integer(1);
    for (const Key key(rows.integer(0), both & 0xFF); next != wanted.end() && next->first <= key;
         ++next) {
      if (next->first == key) cells.emplace_back(both >> 8, next->second);
    }
  }
  return cells;
}

}  // namespace

PortDirectory::PortDirectory(Database& database) {
  const Transaction reading(database, Access::Read);
  entries_.resize(read_state(database, state::kPortCount));
  numbers_.reserve(entries_.size());
  for (Statement rows = database.query("SELECT * FROM ports"); rows.step();) {
    entries_.at(rows.integer(2)) = {rows.port(0), true};
    numbers_.emplace(rows.port(0), rows.integer(2));
  }
}

std::span<const PortDirectory::Entry> PortDirectory::block(BlockId block) const {
  const auto rest = entries().subspan(port_at(block, 0));
  return rest.first(std::min(rest.size(), kBlockPorts));
}

PortId PortDirectory::number(Database& database, PortKey port, const Topology& topology) {
  if (expected_ < entries_.size() && entries_[expected_].port == port && entries_[expected_].used) {
    return expected_++;
  }
  if (!numbers_.contains(port)) {
    const Port* known = topology.port(port);
    const bool paired =
        known && known->far_end && known->far_end != port && !numbers_.contains(*known->far_end);
    if (paired && entries_.size() % 2 == 1) entries_.emplace_back();
    append(database, port, topology);
    if (paired) append(database, *known->far_end, topology);
  }
  expected_ = numbers_.at(port);
  return expected_++;
}

void PortDirectory::append(Database& database, PortKey port, const Topology& topology) {
  if (entries_.size() >= kMostPorts) {
    throw Error("{} holds {} ports, the most that it can. Start a new file.", database.path(),
                kMostPorts);
  }
  const Node* node = topology.node(port.node);
  const bool on_switch = node && node->is_switch();
  database.run("INSERT INTO ports VALUES (?, ?, ?, ?)", port.node, port.number, entries_.size(),
               on_switch);
  numbers_.emplace(port, entries_.size());
  entries_.push_back({port, true});
}

void PortDirectory::truncate(size_t size) {
  for (const Entry& entry : entries().subspan(size)) {
    if (entry.used) numbers_.erase(entry.port);
  }
  entries_.resize(size);
}

std::span<const Target> BlockChoice::targets_of(size_t slot) const {
  if (targets.size() == kBlockPorts && slots.all()) return {&targets[slot], 1};
  return {std::ranges::lower_bound(targets, slot, {}, &Target::slot),
          std::ranges::upper_bound(targets, slot, {}, &Target::slot)};
}

PortChoice choose_numbers(Cells cells) {
  std::ranges::stable_sort(cells, {}, &Cells::value_type::first);
  PortChoice choice;
  for (const auto& [port, cell] : cells) {
    if (choice.empty() || choice.back().block != block_of(port)) choice.push_back({block_of(port)});
    choice.back().slots.set(slot_of(port));
    choice.back().targets.push_back({uint32_t(slot_of(port)), cell});
  }
  return choice;
}

PortChoice choose_ports(Database& database, std::span<const PortKey> ports) {
  const Transaction reading(database, Access::Read);
  const bool few = ports.size() * kLookupCost < size_t(read_state(database, state::kPortCount));
  return choose_numbers(few ? look_up_each(database, ports) : look_up_many(database, ports));
}

}  // namespace perfmgr::storage
