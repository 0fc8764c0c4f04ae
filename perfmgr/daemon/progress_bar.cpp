#include "perfmgr/daemon/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace perfmgr::daemon {

void ProgressBar::show(double done) {
  constexpr int kWidth = 40;
  const bool terminal = isatty(STDERR_FILENO);
  int percent = int(100 * std::clamp(done, 0.0, 1.0));
  if (!terminal) percent -= percent % 10;
  if (percent == shown_percent_) return;
  shown_percent_ = percent;
  // With the cursor back at the start, a log line takes the bar's place.
  const std::string line =
      fmt::format("{} [{:{}}] {:3}%{}", title_, std::string(percent * kWidth / 100, '#'), kWidth,
                  percent, terminal && percent < 100 ? '\r' : '\n');
  std::fputs(line.c_str(), stderr);
}

}  // namespace perfmgr::daemon
