#pragma once

#include <deque>
#include <unordered_set>
#include <vector>

#include "fabric/identity.h"

namespace perfmgr::health {

// Subjects that have changed since they were stored, longest waiting first. When errors grow on
// every port at once, each commit takes a bounded share of them.
class Backlog {
 public:
  void add(PortKey key) {
    if (members_.insert(key).second) order_.push_back(key);
  }

  std::vector<PortKey> take(size_t most) {
    std::vector<PortKey> taken;
    for (; !order_.empty() && taken.size() < most; order_.pop_front()) {
      taken.push_back(order_.front());
      members_.erase(order_.front());
    }
    return taken;
  }

 private:
  std::deque<PortKey> order_;
  std::unordered_set<PortKey> members_;
};

}  // namespace perfmgr::health
