#include "perfmgr/web/assets.h"

namespace perfmgr::web {

std::span<const Asset> assets() { return {}; }

}  // namespace perfmgr::web
