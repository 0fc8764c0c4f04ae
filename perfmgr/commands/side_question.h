#pragma once

#include <future>

#include "base/utc_sentences.h"
#include "perfmgr/commands/input.h"

namespace perfmgr::commands {

// Starts a part of a long answer on another thread. `work` gets an Input of its own, with the same
// database and limits. The future waits for it when it is destroyed.
template <typename Work>
auto start_side_question(const Input& input, Arguments arguments, Work work) {
  Environment environment = input.environment();
  environment.limits.before_opening = {};  // the file is open already, so a fork is unsafe
  return std::async(std::launch::async,
                    [environment = std::move(environment), arguments = std::move(arguments),
                     work = std::move(work), utc = UtcSentences::active()] {
                      const UtcSentences zone(utc);
                      Input own(environment, arguments);
                      return work(own);
                    });
}

}  // namespace perfmgr::commands
