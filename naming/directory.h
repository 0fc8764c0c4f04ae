#pragma once

#include <span>
#include <string>
#include <vector>

#include "naming/selector.h"

namespace perfmgr::naming {

// Whether it is an adapter that is gone and has not been replaced, and so is still its host's.
bool is_missed(const NodeListing& node, const Names& names);

// What one word of a selector stands for.
struct Found {
  std::vector<Selection> selections;
  bool ambiguous = false;  // several nodes, where the word should mean one
  // Where the word is the name of one chip, the others of its box: "leaf1/U2" for "leaf1".
  std::vector<Selection> chips;
};

// Finds nodes by a name, host, rack, address or glob. Of those that fit, it gives the ones that
// were present if there are any. It keeps no index: a query looks up few words, once.
class Directory {
 public:
  Directory(std::span<const NodeListing> nodes, const Names& names);

  // One pass over the nodes for all the words. The result is parallel to them.
  std::vector<Found> look_up(std::span<const std::string> words) const;

  // By any of the patterns of fnmatch(3), ignoring case.
  Found glob(std::span<const std::string> patterns) const;

  // Up to three names and hosts that the word may be a slip for.
  std::vector<std::string> nearest(std::string_view word) const;

 private:
  std::span<const NodeListing> nodes_;
  const Names& names_;
};

inline constexpr std::string_view kRackPrefix = "rack:";

// "lid:42" or "lid:0x2a"
std::optional<Lid> parse_lid(std::string_view word);

// Throws UsageError once a selector that repeats itself has matched unreasonably often.
void check_selection_size(size_t size);

}  // namespace perfmgr::naming
