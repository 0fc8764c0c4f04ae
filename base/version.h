#pragma once

namespace perfmgr {

const char* version();

}  // namespace perfmgr
