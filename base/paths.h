#pragma once

namespace perfmgr {

inline constexpr const char* kDefaultConfig = "/etc/perfmgr/perfmgr.yaml";
inline constexpr const char* kDefaultDatabase = "/var/lib/perfmgr/perfmgr.db";

}  // namespace perfmgr
