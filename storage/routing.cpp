#include "storage/routing.h"

#include "storage/tables/forwarding_table.h"

namespace perfmgr::storage {

Routing read_routing(Database& database, Time at) {
  return Routing([&database, at](Guid node) -> std::optional<ForwardingTable> {
    auto stored = read_forwarding(database, node, at);
    if (!stored) return {};
    return std::move(stored->table);
  });
}

}  // namespace perfmgr::storage
