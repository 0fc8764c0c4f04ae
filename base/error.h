#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace perfmgr {

// Bad input or bad luck, never a bug. The message is for the user: the cause, then the next step.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The user asked for something that makes no sense; trying again cannot help.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace perfmgr
