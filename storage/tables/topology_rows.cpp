#include "storage/tables/topology_rows.h"

#include <algorithm>

namespace perfmgr::storage {
namespace {

// The port's GUID, its LID and its number.
constexpr size_t kAddressBytes = 8 + 2 + 1;

}  // namespace

int64_t latest_topology(Database& database) {
  return database.integer("SELECT max(id) FROM topologies").value_or(0);
}

int64_t topology_in_force(Database& database, Time at) {
  const auto found = database.integer(
      "SELECT id FROM topologies WHERE time <= ? ORDER BY time DESC, id DESC LIMIT 1", at);
  return found ? *found : database.integer("SELECT min(id) FROM topologies").value_or(0);
}

Bytes pack_addresses(std::span<const PortAddress> addresses) {
  Bytes bytes(addresses.size() * kAddressBytes);
  uint8_t* next = bytes.data();
  for (const PortAddress& address : addresses) {
    store_word(next, raw(address.guid));
    next[8] = uint8_t(raw(address.lid));
    next[9] = uint8_t(raw(address.lid) >> 8);
    next[10] = address.number;
    next += kAddressBytes;
  }
  return bytes;
}

void unpack_addresses(ByteView bytes, std::vector<PortAddress>& addresses) {
  for (; bytes.size() >= kAddressBytes; bytes = bytes.subspan(kAddressBytes)) {
    const PortAddress address{bytes[10], static_cast<Lid>(bytes[8] | bytes[9] << 8),
                              static_cast<Guid>(load_word(bytes.data()))};
    if (std::ranges::count(addresses, address) == 0) addresses.push_back(address);
  }
}

uint64_t pack_rate_choices(const Port& port) {
  return port.supported.lanes | uint64_t{port.supported.speeds} << 16 |
         uint64_t{port.enabled.lanes} << 32 | uint64_t{port.enabled.speeds} << 48;
}

void unpack_rate_choices(uint64_t packed, Port& port) {
  port.supported = {uint16_t(packed), uint16_t(packed >> 16)};
  port.enabled = {uint16_t(packed >> 32), uint16_t(packed >> 48)};
}

}  // namespace perfmgr::storage
