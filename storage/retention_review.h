#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/retention.h"

namespace perfmgr::storage {

struct RetentionReview {
  Retention in_force;
  std::vector<std::string> held_back;  // for each such setting, what would go and how to confirm it
};

// Guards a history against a slip such as 2MB for 2GB. A setting that would at once delete more
// than a quarter of the file, or of one kind of history, keeps the value that the file has, unless
// `confirmed` names it with its new value, as in "max-size=2MB". It only reads, and holds nothing
// back if there is no history at the path.
RetentionReview review_retention(const std::string& path, const Retention& wanted,
                                 std::span<const std::string> confirmed);

}  // namespace perfmgr::storage
