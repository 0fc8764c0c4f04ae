#include "perfmgr/web/assets.h"

#include <vector>

namespace perfmgr::web {

std::span<const Asset> assets() {
  static const std::vector<Asset> all{
#include "page_assets.inc"
  };
  return all;
}

}  // namespace perfmgr::web
