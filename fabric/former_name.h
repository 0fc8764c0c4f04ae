#pragma once

#include <string>

#include "base/time.h"
#include "fabric/identity.h"

namespace perfmgr {

// What an adapter was called until it turned up in another host, or its host took another name.
struct FormerName {
  Guid node{};
  Time until;
  std::string automatic;
  std::string host;

  bool operator==(const FormerName&) const = default;
};

}  // namespace perfmgr
