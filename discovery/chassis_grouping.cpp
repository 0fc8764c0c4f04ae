#include "discovery/chassis_grouping.h"

#include <infiniband/mad.h>

namespace {

bool hide_system_guids = false;

}  // namespace

void perfmgr::discovery::skip_chassis_grouping() { hide_system_guids = true; }

// The dynamic linker gives libibnetdisc this in place of libibmad's own.
extern "C" __attribute__((visibility("default"))) uint64_t mad_get_field64(void* buffer, int offset,
                                                                           MAD_FIELDS field) {
  uint64_t value = 0;
  if (!hide_system_guids || field != IB_NODE_SYSTEM_GUID_F) {
    mad_decode_field(static_cast<uint8_t*>(buffer) + offset, field, &value);
  }
  return value;
}
