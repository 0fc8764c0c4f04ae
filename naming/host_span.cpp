#include "naming/host_span.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "naming/host_list.h"
#include "naming/numbered.h"

namespace perfmgr::naming {
namespace {

// The family is in rising order.
std::span<const Numbered> longest_run(std::span<const Numbered> family) {
  constexpr uint64_t kLargestStep = 4;
  std::span<const Numbered> longest;
  for (size_t first = 0, next = 1; first < family.size(); first = next++) {
    while (next < family.size() && family[next].value - family[next - 1].value <= kLargestStep) {
      ++next;
    }
    if (next - first > longest.size()) longest = family.subspan(first, next - first);
  }
  return longest;
}

}  // namespace

std::string host_span(std::vector<std::string> hosts) {
  if (hosts.empty()) return {};
  std::ranges::sort(hosts, natural_less);
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Numbered>> families;
  for (const std::string& host : hosts) {
    for (const Numbered& cut : numbers_in(host)) families[{cut.prefix, cut.suffix}].push_back(cut);
  }
  std::span<const Numbered> best;
  for (const auto& [affixes, family] : families) {
    const auto run = longest_run(family);
    if (run.size() > best.size()) best = run;
  }
  if (best.size() < 2) return hosts.front();
  return fmt::format("{}[{}-{}]{}", best.front().prefix, best.front().digits, best.back().digits,
                     best.front().suffix);
}

}  // namespace perfmgr::naming
