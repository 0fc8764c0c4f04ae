#include "perfmgr/mad/manager_attributes.h"

#include <boost/endian/conversion.hpp>

namespace perfmgr::mad {

using namespace boost::endian;

std::optional<SmInfo> decode_sm_info(SmpData sm_info) {
  const ManagerState state{uint8_t(sm_info[20] & 15)};
  if (state > ManagerState::Master) return {};
  return SmInfo{Guid{load_big_u64(sm_info.data())}, state, uint8_t(sm_info[20] >> 4)};
}

uint8_t decode_manager_sl(SmpData port_info) { return port_info[36] & 15; }

Get path_query(Lid from, Lid to) {
  constexpr uint16_t kPathRecord = 0x35;
  constexpr uint64_t kDlid = 1 << 4, kSlid = 1 << 5, kReversible = 1 << 11, kPathCount = 1 << 12;
  Get get{.mad_class = MadClass::SubnetAdministration,
          .attribute = kPathRecord,
          .component_mask = kDlid | kSlid | kReversible | kPathCount};
  store_big_u16(&get.payload[40], raw(to));
  store_big_u16(&get.payload[42], raw(from));
  get.payload[49] = 0x80 | 1;
  return get;
}

uint8_t decode_path_sl(const Mad& reply) { return payload_of(reply)[53] & 15; }

}  // namespace perfmgr::mad
