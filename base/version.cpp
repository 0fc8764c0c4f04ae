#include "base/version.h"

namespace perfmgr {

const char* version() { return PERFMGR_VERSION; }

}  // namespace perfmgr
