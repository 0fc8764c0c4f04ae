#pragma once

#include "fabric/subnet_manager.h"
#include "perfmgr/mad/mad.h"

// What is asked of a subnet manager, and of the subnet administrator (SA) that the master runs.
namespace perfmgr::mad {

inline constexpr SmpAttribute kSmInfo{0x20};

struct SmInfo {
  Guid port_guid{};
  ManagerState state{};
  uint8_t priority = 0;
};

// None for a state that the specification lacks.
std::optional<SmInfo> decode_sm_info(SmpData sm_info);

// The service level on which a port is to reach the SA.
uint8_t decode_manager_sl(SmpData port_info);

// Asks for one path that also leads back, as a reply has to.
Get path_query(Lid from, Lid to);
uint8_t decode_path_sl(const Mad& reply);

}  // namespace perfmgr::mad
