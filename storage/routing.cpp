#include "storage/routing.h"

#include "storage/tables/forwarding_table.h"

namespace perfmgr::storage {

Routing read_routing(Database& database, Time at) {
  return Routing(
      [codec = ForwardingCodec(database), at](Guid node) mutable -> std::optional<ForwardingTable> {
        auto stored = codec.read(node, at);
        if (!stored) return {};
        return std::move(stored->table);
      });
}

}  // namespace perfmgr::storage
