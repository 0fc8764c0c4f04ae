#include "perfmgr/reports/output.h"

#include <cstdio>
#include <cstring>

#include "base/error.h"

namespace perfmgr::reports {

void StandardOutput::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("Cannot write the output: {}.", std::strerror(errno));
  }
}

}  // namespace perfmgr::reports
