#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/time.h"

namespace perfmgr {

struct ProcessRequest {
  std::vector<std::string> arguments;  // the first is looked up on PATH; no shell is involved
  std::string input;
  Milliseconds timeout;
  size_t output_limit = size_t{1} << 20;  // for each stream; more is read and dropped
};

struct ProcessResult {
  std::optional<int> exit_code;  // none if it ended by a signal
  bool timed_out = false;
  std::string output;
  std::string errors;

  bool succeeded() const { return exit_code == 0; }
  // How it ended, with the last line of its standard error: "exited with 3: no such job".
  std::string outcome() const;
};

// Runs a program to its end, from any thread. A timeout or a stop kills its whole process group.
// Throws Error if it cannot be started.
ProcessResult run_process(const ProcessRequest& request, const std::stop_token& stop = {});

}  // namespace perfmgr
