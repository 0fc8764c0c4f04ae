#pragma once

#include <string>

namespace perfmgr::daemon {

// A bar on standard error. Where that is not a terminal, a line for each tenth.
class ProgressBar {
 public:
  explicit ProgressBar(std::string title) : title_(std::move(title)) {}
  void show(double done);

 private:
  std::string title_;
  int shown_percent_ = -1;
};

}  // namespace perfmgr::daemon
