#include "perfmgr/metrics/selection.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace perfmgr::metrics {
namespace {

// The groups in their order, then the kinds of node.
constexpr std::array<std::string_view, 13> kWords{
    "bytes",   "packets", "casts", "errors", "stall",  "details", "phy",
    "modules", "devices", "links", "health", "switch", "hca"};
constexpr unsigned kSwitchBit = 1U << (kWords.size() - 2);
constexpr unsigned kAdapterBit = 2 * kSwitchBit;

unsigned bit_of(std::string_view word) {
  const auto* found = std::ranges::find(kWords, lower_case(word));
  if (found == kWords.end()) {
    throw UsageError("'{}' is not a group of metrics.{} Choose among {}.", printable(word),
                     did_you_mean(word, kWords), fmt::join(kWords, ", "));
  }
  return 1U << (found - kWords.begin());
}

}  // namespace

Selection parse_selection(std::span<const std::string> items) {
  unsigned bits = 0;
  for (std::string_view rest : items) {
    while (!rest.empty()) {
      const std::string_view word = rest.substr(0, rest.find(','));
      if (!trim(word).empty()) bits |= bit_of(trim(word));
      rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    }
  }
  Selection selection;
  if (const unsigned groups = bits % kSwitchBit) selection.groups = groups;
  if (bits >= kSwitchBit) {
    selection.switches = bits & kSwitchBit;
    selection.adapters = bits & kAdapterBit;
  }
  return selection;
}

}  // namespace perfmgr::metrics
