#include "storage/routing.h"

#include "storage/tables/forwarding_table.h"

namespace perfmgr::storage {

Routing read_routing(Database& database, Time at) {
  return Routing(
      [codec = ForwardingCodec(database), at](Guid node) mutable { return codec.read(node, at); });
}

}  // namespace perfmgr::storage
